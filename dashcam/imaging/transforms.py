"""Resizing, gain and color conversion."""

from functools import cache

import cv2
import numpy as np

from dashcam.core.geometry import Array, Image


def resize(image: Image, width: int, height: int) -> Image:
    """Scale without aliasing. Halving is OpenCV's fast path, and bilinear suffices below 2x."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[:2] == (height, width) else cv2.resize(image, (width, height))


def limit_size(image: Image, max_side_px: int) -> Image:
    """Downscale `image`, keeping its aspect ratio, until no side exceeds `max_side_px`."""
    height, width = image.shape[:2]
    scale = min(max_side_px / max(width, height), 1)
    return resize(image, max(round(width * scale), 1), max(round(height * scale), 1))


def apply_gain(pixels: Image, gain: float, input_level: float, output_level: float) -> Image:
    """Return `(pixels - input_level) * gain + output_level`, saturated to 8 bits."""
    if gain == 1 and input_level == output_level:
        return pixels
    return cv2.addWeighted(pixels, gain, pixels, 0, output_level - gain * input_level)


def to_yuv(image: Image, gain: float = 1) -> Image:
    """Convert BGR to interleaved full-range Y, Cb and Cr, with `gain` times the exposure."""
    return cv2.transform(image, np.column_stack([gain * get_yuv_matrix(), (0, 128, 128)]))


@cache
def get_yuv_matrix(bt709: bool = False) -> Array:
    """Return the matrix from BGR to full-range Y and zero-centered Cb and Cr."""
    red, blue = (0.2126, 0.0722) if bt709 else (0.299, 0.114)
    luma = np.array([blue, 1 - red - blue, red])
    cb = ((1, 0, 0) - luma) / (2 - 2 * blue)
    cr = ((0, 0, 1) - luma) / (2 - 2 * red)
    return np.array([luma, cb, cr])
