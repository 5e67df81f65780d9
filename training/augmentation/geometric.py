"""Affine and elastic transforms: imprecise boxes, tilted signs and refraction."""

import math
from functools import cache
from random import Random

import cv2
import numpy as np

from dashcam.core.geometry import Array, Box, Image
from training.recipe import Augment

IDENTITY = np.eye(2, 3)
STRONG_WARP_FACTOR = 2.2
MAX_TILT_SHEAR_X, MAX_TILT_SHEAR_Y = 0.6, 0.4


def _sample_symmetric(rng: Random, limit: float) -> float:
    return rng.triangular(-limit, limit)


def sample_affine(rng: Random, augment: Augment) -> Array:
    """Return a 2x3 map of the unit square about its center. Small changes are the likeliest."""
    factor = STRONG_WARP_FACTOR if rng.random() < augment.strong_warp_probability else 1
    angle = factor * math.radians(_sample_symmetric(rng, augment.rotation_deg))
    shear = factor * _sample_symmetric(rng, augment.shear)
    min_scale, max_scale = augment.scale
    scale_x = rng.triangular(min_scale, max_scale)
    scale_y = scale_x * (1 + _sample_symmetric(rng, (max_scale - min_scale) / 3))
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array(
        [
            [scale_x * cos, -scale_y * sin, _sample_symmetric(rng, augment.shift)],
            [scale_x * (sin + shear), scale_y * cos, _sample_symmetric(rng, augment.shift)],
        ]
    )


def compute_pixel_matrix(affine: Array, source: Box, target: Box) -> Array:
    """Return the `cv2.warpAffine` matrix that maps `source` to `target`, moved by `affine`."""
    source_x, source_y = source.center
    rows = []
    for (from_x, from_y, shift), center, side in zip(
        affine.tolist(), target.center, (target.width, target.height), strict=True
    ):
        gain_x = from_x * side / source.width
        gain_y = from_y * side / source.height
        offset = center + shift * side - 0.5 - gain_x * (source_x - 0.5) - gain_y * (source_y - 0.5)
        rows.append((gain_x, gain_y, offset))
    return np.array(rows)


def warp_crop(image: Image, view: Box, side_px: int, rng: Random, augment: Augment) -> Image:
    """Cut `view` from `image` as a square of `side_px`, under a random affine transform."""
    matrix = compute_pixel_matrix(sample_affine(rng, augment), view, Box(0, 0, side_px, side_px))
    return cv2.warpAffine(image, matrix, (side_px, side_px), borderMode=cv2.BORDER_REPLICATE)


def tilt_template(template: Image, rng: Random, augment: Augment) -> Image:
    """With `augment.tilt_probability`, rotate, shear and trim a BGRA template."""
    if rng.random() >= augment.tilt_probability:
        return template
    angle_deg = _sample_symmetric(rng, augment.max_tilt_deg)
    rotation = cv2.getRotationMatrix2D((0, 0), angle_deg, 1)[:, :2]
    shear_x = _sample_symmetric(rng, MAX_TILT_SHEAR_X)
    shear_y = _sample_symmetric(rng, MAX_TILT_SHEAR_Y)
    linear_map = rotation @ np.array([[1, shear_x], [shear_y, 1]])
    padded = cv2.copyMakeBorder(template, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    padded[[0, -1], :, 3] = padded[:, [0, -1], 3] = 0
    size = np.array(padded.shape[1::-1])
    new_size = np.abs(linear_map) @ size
    matrix = np.column_stack([linear_map, (new_size - linear_map @ size) / 2])
    canvas_size = np.ceil(new_size).astype(int).tolist()
    tilted = cv2.warpAffine(padded, matrix, canvas_size, borderMode=cv2.BORDER_REPLICATE)
    x, y, width, height = cv2.boundingRect(tilted[..., 3] // 128)
    return tilted[y : y + height, x : x + width] if min(width, height) > 1 else template


@cache
def _get_pixel_grid(height: int, width: int) -> Array:
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)


def warp_elastic(image: Image, rng: Random, deviation_px: float, grid_size: int = 5) -> Image:
    """Displace `image` by a smooth random field of `grid_size` x `grid_size` control points."""
    height, width = image.shape[:2]
    shifts = np.array([rng.gauss(0, deviation_px) for _ in range(2 * grid_size**2)], np.float32)
    field = cv2.resize(
        shifts.reshape(grid_size, grid_size, 2), (width, height), interpolation=cv2.INTER_CUBIC
    )
    field += _get_pixel_grid(height, width)
    return cv2.remap(
        image, field[..., 0], field[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
