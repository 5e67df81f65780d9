"""Simulates other illumination, lenses, sensors and codecs."""

import math
from functools import cache
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from dashcam.core.geometry import Array, Image

_LEVELS = np.arange(256) / 255
_TO_GRAY = np.tile([0.114, 0.587, 0.299], (3, 1))
_TO_CHROMA = np.eye(3) - _TO_GRAY
_HUE_ROTATION = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / math.sqrt(3)
_TEXTURE_PX = 1024


def sample_log_uniform(rng: Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def transform_color(
    image: Image,
    gains: tuple[float, float, float] = (1, 1, 1),
    saturation: float = 1,
    hue_rad: float = 0,
    black_level: float = 0,
) -> Image:
    """Change saturation and hue, raise black to `black_level`, then apply the BGR `gains`."""
    matrix = np.full((3, 4), black_level, np.float64)
    matrix[:, :3] = _TO_GRAY + saturation * _TO_CHROMA + hue_rad * _HUE_ROTATION
    matrix[:, :3] *= 1 - black_level / 255
    matrix *= np.array(gains)[:, None]
    return cv2.transform(image, matrix)


def sample_gains(rng: Random, gain: float, deviation: float) -> tuple[float, float, float]:
    """Return BGR gains around `gain`, with a white balance error of about `deviation`."""
    return (
        gain * math.exp(rng.gauss(0, deviation)),
        gain * math.exp(rng.gauss(0, 0.4 * deviation)),
        gain * math.exp(rng.gauss(0, deviation)),
    )


class Tint(NamedTuple):
    """A channel permutation, which turns green foliage and blue cars into red distractors."""

    channels: tuple[int, ...] = (0, 1, 2)
    saturation: float = 1

    @classmethod
    def sample(cls, rng: Random) -> Tint:
        channels = tuple(rng.sample(range(3), 3)) if rng.random() < 0.5 else (0, 1, 2)
        return cls(channels, round(rng.uniform(1, 2), 2))

    def apply(self, image: Image) -> Image:
        matrix = (_TO_GRAY + self.saturation * _TO_CHROMA) @ np.eye(3)[list(self.channels)]
        return cv2.transform(image, matrix)


def apply_gamma(image: Image, gamma: float) -> Image:
    return cv2.LUT(image, _get_gamma_table(round(gamma, 2)))


@cache
def _get_gamma_table(gamma: float) -> Array:
    return np.asarray(np.rint(255 * _LEVELS**gamma), np.uint8)


def jitter_color(image: Image, rng: Random) -> Image:
    """Change exposure, white balance, saturation, haze and tone curve."""
    mean = sum(cv2.mean(image)) / 3 + 1
    is_underexposed = rng.random() < 0.14
    target_mean = sample_log_uniform(rng, 18, 70) if is_underexposed else rng.uniform(60, 175)
    black_level = rng.uniform(0, 0.6) * min(mean, 170) if rng.random() < 0.25 else 0
    image = transform_color(
        image,
        sample_gains(rng, min(target_mean / mean, 3), 0.09),
        sample_log_uniform(rng, 0.45, 1.6),
        rng.gauss(0, 0.07),
        black_level,
    )
    return apply_gamma(image, sample_log_uniform(rng, 0.7, 1.4))


@cache
def _get_noise_texture() -> Array:
    """Luma and chroma noise with a standard deviation of 35."""
    generator = np.random.default_rng(0)
    luma = generator.normal(0, 30, (_TEXTURE_PX, _TEXTURE_PX, 1))
    chroma = generator.normal(0, 18, (_TEXTURE_PX, _TEXTURE_PX, 3))
    return np.asarray(luma + chroma, np.int16)


@cache
def _get_smooth_texture() -> Array:
    coarse = np.random.default_rng(0).normal(size=(48, 48)).astype(np.float32)
    smooth = cv2.resize(coarse, (_TEXTURE_PX, _TEXTURE_PX), interpolation=cv2.INTER_CUBIC)
    return np.repeat(smooth[..., None], 3, axis=2)


def _sample_texture(texture: Array, image: Image, rng: Random) -> Array:
    height, width = image.shape[:2]
    if max(height, width) > _TEXTURE_PX:
        repeats = (height // _TEXTURE_PX + 1, width // _TEXTURE_PX + 1, 1)
        return np.tile(texture, repeats)[:height, :width]
    y = rng.randint(0, _TEXTURE_PX - height)
    x = rng.randint(0, _TEXTURE_PX - width)
    return texture[y : y + height, x : x + width]


def sample_smooth_field(image: Image, rng: Random) -> Array:
    """Return a smooth field of unit variance in the shape of `image`."""
    return _sample_texture(_get_smooth_texture(), image, rng)


def add_noise(image: Image, rng: Random, deviation: float) -> Image:
    noise = _sample_texture(_get_noise_texture(), image, rng)
    return cv2.addWeighted(image, 1, noise, deviation / 35, 0, dtype=cv2.CV_8U)


def add_uneven_light(image: Image, rng: Random) -> Image:
    """Add a soft gradient, a hard shadow or glare."""
    field = sample_smooth_field(image, rng)
    random_value = rng.random()
    if random_value < 0.55:
        return cv2.multiply(image, 1 + field * rng.uniform(0.04, 0.2), dtype=cv2.CV_8U)
    if random_value < 0.8:
        shadow = np.clip(0.8 + field * 1.5, rng.uniform(0.35, 0.8), 1)
        return cv2.multiply(image, shadow, dtype=cv2.CV_8U)
    glare = np.maximum(field, 0) * (rng.uniform(0.1, 0.6) * cv2.mean(image)[1])
    return cv2.add(image, glare, dtype=cv2.CV_8U)


@cache
def _get_motion_kernel(length_px: int, angle_deg: int) -> Array:
    side = length_px | 1
    line = np.zeros((side, side), np.float32)
    line[side // 2] = 1
    line[side // 2, [0, -1]] = 1 if length_px % 2 else 0.5
    rotation = cv2.getRotationMatrix2D((side // 2, side // 2), angle_deg, 1)
    kernel = cv2.warpAffine(line, rotation, (side, side))
    return np.asarray(kernel / kernel.sum())


def add_motion_blur(image: Image, rng: Random, length_px: int) -> Image:
    return cv2.filter2D(image, -1, _get_motion_kernel(length_px, rng.randrange(0, 180, 3)))


def compress_jpeg(image: Image, quality: int) -> Image:
    _, encoded = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def _blur_chroma(image: Image, kernel_px: int) -> Image:
    """Video codecs keep far less color detail than luma detail."""
    converted = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    blurred = cv2.blur(converted, (kernel_px, kernel_px))
    blurred[..., 0] = converted[..., 0]
    return cv2.cvtColor(blurred, cv2.COLOR_YCrCb2BGR)


def simulate_camera(image: Image, rng: Random) -> Image:
    """Apply lens blur, sharpening, sensor noise and codec loss at the resolution of `image`."""
    if rng.random() < 0.4:
        image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.4, 1))
    if rng.random() < 0.3:
        amount = rng.uniform(0.3, 1.5)
        image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (3, 3)), -amount, 0)
    if rng.random() < 0.55:
        deviation = sample_log_uniform(rng, 0.008, 0.06) * (cv2.mean(image)[1] + 15)
        image = add_noise(image, rng, deviation)
    if rng.random() < 0.45:
        image = _blur_chroma(image, rng.choice((3, 3, 3, 5)))
    if rng.random() < 0.4:
        image = compress_jpeg(image, rng.randint(30, 92))
        if rng.random() < 0.4:  # The deblocking filter of a video codec.
            image = cv2.addWeighted(image, 0.4, cv2.medianBlur(image, 3), 0.6, 0)
    return image
