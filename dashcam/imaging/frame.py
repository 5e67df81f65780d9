"""A frame in BGR or planar YUV, from which downscaled copies and crops are converted on demand."""

import math
from abc import ABC, abstractmethod
from copy import copy
from functools import cache
from typing import Self

import cv2
import numpy as np

from dashcam.core.geometry import Array, Box, Image
from dashcam.imaging.transforms import apply_gain, get_yuv_matrix, resize, to_yuv

MAX_PIXELS = 8192 * 8192
"""Larger frames and photos are refused."""
THUMBNAIL_SIZE = (64, 36)
_LIMITED_BLACK, _LIMITED_LUMA_RANGE, _LIMITED_CHROMA_RANGE = 16, 219, 224


def enable_buffer_reuse() -> None:
    """After freeing a block this large, glibc reuses frame buffers instead of mapping new ones."""
    np.empty(30 * 2**20, np.uint8)


class Frame(ABC):
    width: int
    height: int
    planes: list[Array]
    _half_size_frame: Self | None = None
    """The next level of a pyramid, which the search and all large crops share."""

    def with_planes(self, planes: list[Array]) -> Self:
        """Return a shallow copy whose pixels are in `planes`."""
        frame = copy(self)
        frame.planes = planes
        frame._half_size_frame = None
        return frame

    def _get_half_size_frame(self) -> Self:
        if self._half_size_frame is None:
            width, height = self.width // 2, self.height // 2
            first, *chroma = self.planes
            chroma = [resize(plane, (width + 1) // 2, (height + 1) // 2) for plane in chroma]
            frame = self.with_planes([resize(first, width, height), *chroma])
            frame.width, frame.height = width, height
            self._half_size_frame = frame
        return self._half_size_frame

    def _get_pyramid_planes(self, min_width: int, min_height: int) -> list[Array]:
        """Return the planes of the smallest pyramid level that has at least this size."""
        if self.width < 2 * min_width or self.height < 2 * min_height:
            return self.planes
        return self._get_half_size_frame()._get_pyramid_planes(min_width, min_height)

    @abstractmethod
    def to_yuv(self, width: int, height: int, gain: float = 1) -> Image:
        """Return the frame at this size, in the format of `transforms.to_yuv`."""

    @abstractmethod
    def to_bgr(self, width: int, height: int) -> Image:
        """Return a writable BGR copy at this size."""

    @abstractmethod
    def read_region(self, x1: int, y1: int, x2: int, y2: int, half_size: bool) -> Image:
        """Return the BGR pixels of a region inside the frame."""

    @abstractmethod
    def write_region(self, x: int, y: int, image: Image) -> None:
        """Overwrite a region whose position and size are even."""

    @abstractmethod
    def get_luma_thumbnail(self) -> Array:
        """Return a sparse grid of luma samples, for estimating brightness and motion."""

    def crop(self, box: Box, min_side_px: float = math.inf) -> Image:
        """Return `box` as BGR, padded with edge pixels where it extends beyond the frame.

        The resolution is halved, at a quarter of the cost, as often as each side keeps
        `min_side_px`.
        """
        x1, y1, x2, y2 = box.to_pixels()
        left = min(max(x1, 0), self.width - 1)
        top = min(max(y1, 0), self.height - 1)
        right = max(min(x2, self.width), left + 1)
        bottom = max(min(y2, self.height), top + 1)
        side_px = min(right - left, bottom - top)
        if side_px >= 4 * min_side_px:
            level = self._get_half_size_frame()
            scaled_box = box.scale(level.width / self.width, level.height / self.height)
            return level.crop(scaled_box, min_side_px)
        half_size = side_px >= 2 * min_side_px
        region = self.read_region(left, top, right, bottom, half_size)
        overhangs = (top - y1, y2 - bottom, left - x1, x2 - right)
        above, below, before, after = (max(overhang, 0) >> half_size for overhang in overhangs)
        if not (above or below or before or after):
            return region
        border_type = cv2.BORDER_REPLICATE | cv2.BORDER_ISOLATED
        return cv2.copyMakeBorder(region, above, below, before, after, border_type)


class BgrFrame(Frame):
    def __init__(self, image: Image) -> None:
        self.planes = [image]
        self.height, self.width = image.shape[:2]

    def to_yuv(self, width: int, height: int, gain: float = 1) -> Image:
        return to_yuv(resize(self._get_pyramid_planes(width, height)[0], width, height), gain)

    def to_bgr(self, width: int, height: int) -> Image:
        return resize(self.planes[0], width, height).copy()

    def read_region(self, x1: int, y1: int, x2: int, y2: int, half_size: bool) -> Image:
        return resize(self.planes[0][y1:y2, x1:x2], (x2 - x1) >> half_size, (y2 - y1) >> half_size)

    def write_region(self, x: int, y: int, image: Image) -> None:
        self._half_size_frame = None
        self.planes[0][y : y + image.shape[0], x : x + image.shape[1]] = image

    def get_luma_thumbnail(self) -> Array:
        return cv2.resize(self.planes[0], THUMBNAIL_SIZE)[..., 1].copy()


class YuvFrame(Frame):
    """A decoder's 4:2:0 planes. Converting on demand costs a quarter of converting the frame."""

    def __init__(self, planes: list[Array], full_range: bool, bt709: bool) -> None:
        self.planes = planes
        self.full_range = full_range
        self.bt709 = bt709
        self.height, self.width = planes[0].shape

    @classmethod
    def from_bgr(cls, image: Image) -> Self:
        """Convert an image whose width and height are even."""
        height, width = image.shape[:2]
        stacked = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        chroma = stacked[height:].reshape(2, height // 2, width // 2)
        return cls([stacked[:height], *chroma], full_range=False, bt709=False)

    @property
    def _bgr_matrix(self) -> Array:
        return _get_bgr_matrix(self.full_range, self.bt709)

    def _resize_planes(self, width: int, height: int) -> list[Array]:
        luma = self._get_pyramid_planes(width, height)[0]
        chroma = self._get_pyramid_planes(2 * width, 2 * height)[1:]
        return [resize(plane, width, height) for plane in (luma, *chroma)]

    def to_yuv(self, width: int, height: int, gain: float = 1) -> Image:
        luma, *chroma = self._resize_planes(width, height)
        if self.full_range:
            luma = apply_gain(luma, gain, 0, 0)
        else:
            luma = apply_gain(luma, gain * 255 / _LIMITED_LUMA_RANGE, _LIMITED_BLACK, 0)
            gain = gain * 255 / _LIMITED_CHROMA_RANGE
        return cv2.merge([luma, *(apply_gain(plane, gain, 128, 128) for plane in chroma)])

    def to_bgr(self, width: int, height: int) -> Image:
        planes = self._resize_planes(width, height)
        return cv2.transform(cv2.merge(planes), self._bgr_matrix)

    def read_region(self, x1: int, y1: int, x2: int, y2: int, half_size: bool) -> Image:
        luma, *chroma = self.planes
        if half_size:
            width, height = (x2 - x1) // 2, (y2 - y1) // 2
            luma = resize(luma[y1 : y1 + 2 * height, x1 : x1 + 2 * width], width, height)
            chroma = [plane[y1 // 2 :, x1 // 2 :][:height, :width] for plane in chroma]
        else:
            luma = luma[y1:y2, x1:x2]
            chroma = [plane[y1 // 2 : (y2 + 1) // 2, x1 // 2 : (x2 + 1) // 2] for plane in chroma]
            chroma = [cv2.resize(plane, None, fx=2, fy=2) for plane in chroma]
            chroma = [plane[y1 % 2 :, x1 % 2 :][: y2 - y1, : x2 - x1] for plane in chroma]
        return cv2.transform(cv2.merge([luma, *chroma]), self._bgr_matrix)

    def write_region(self, x: int, y: int, image: Image) -> None:
        self._half_size_frame = None
        yuv_matrix = np.linalg.inv(np.vstack([self._bgr_matrix, (0, 0, 0, 1)]))[:3]
        channels = cv2.split(cv2.transform(image, yuv_matrix))
        for plane, channel, step in zip(self.planes, channels, (1, 2, 2), strict=True):
            height, width = image.shape[0] // step, image.shape[1] // step
            plane[y // step :, x // step :][:height, :width] = resize(channel, width, height)

    def get_luma_thumbnail(self) -> Array:
        thumbnail = cv2.resize(self.planes[0], THUMBNAIL_SIZE)
        if self.full_range:
            return thumbnail
        return apply_gain(thumbnail, 255 / _LIMITED_LUMA_RANGE, _LIMITED_BLACK, 0)


@cache
def _get_bgr_matrix(full_range: bool, bt709: bool) -> Array:
    """Return the affine transform from Y, Cb and Cr to BGR."""
    ranges = np.array([_LIMITED_LUMA_RANGE, _LIMITED_CHROMA_RANGE, _LIMITED_CHROMA_RANGE])
    linear = np.linalg.inv(get_yuv_matrix(bt709)) * (1 if full_range else 255 / ranges)
    return np.column_stack([linear, -linear @ (0 if full_range else _LIMITED_BLACK, 128, 128)])
