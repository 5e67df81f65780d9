"""Drawing primitives for sign faces."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from dashcam.core.geometry import Image

type Color = tuple[int, int, int, int]
"""BGRA."""

RED: Color = (38, 28, 208, 255)
BLUE: Color = (175, 85, 10, 255)
YELLOW: Color = (10, 200, 250, 255)
WHITE: Color = (250, 250, 250, 255)
BLACK: Color = (25, 22, 22, 255)
TRANSPARENT: Color = (250, 250, 250, 0)

CANVAS_SIZE_PX = 512
_FRACTION_BITS = 4
_CIRCLE_SIDE_COUNT = 120
_FONT_SIZE_PX, _FONT_WEIGHT = 150, 500
_FONT = cv2.FontFace("sans")
"""Its 5 and 6 are open, like those of road alphabets."""


class Canvas:
    """A transparent BGRA square. Coordinates run from -1 to 1, with y downwards.

    Rotations are clockwise around the center of the canvas.
    """

    def __init__(self) -> None:
        self.image: Image = np.full((CANVAS_SIZE_PX, CANVAS_SIZE_PX, 4), TRANSPARENT, np.uint8)

    def fill_polygon(self, points: ArrayLike, color: Color, rotation_deg: float = 0) -> None:
        cos = math.cos(math.radians(rotation_deg))
        sin = math.sin(math.radians(rotation_deg))
        corners = (np.array(points) @ [[cos, sin], [-sin, cos]] + 1) * CANVAS_SIZE_PX / 2
        fixed_point = np.round(corners * 2**_FRACTION_BITS).astype(np.int32)
        cv2.fillPoly(self.image, [fixed_point], color, cv2.LINE_AA, _FRACTION_BITS)

    def fill_regular_polygon(
        self,
        side_count: int,
        radius: float,
        color: Color,
        rotation_deg: float = 0,
        center: tuple[float, float] = (0, 0),
    ) -> None:
        """Without a rotation, one corner points upwards."""
        angles = np.radians(np.arange(side_count) * 360 / side_count + rotation_deg)
        x = center[0] + radius * np.sin(angles)
        y = center[1] - radius * np.cos(angles)
        self.fill_polygon(np.column_stack([x, y]), color)

    def fill_circle(
        self, radius: float, color: Color, center: tuple[float, float] = (0, 0)
    ) -> None:
        self.fill_regular_polygon(_CIRCLE_SIDE_COUNT, radius, color, center=center)

    def fill_bar(
        self, half_width: float, top: float, bottom: float, color: Color, rotation_deg: float = 0
    ) -> None:
        """Fill a horizontally centered rectangle."""
        left, right = -half_width, half_width
        corners = (left, top), (right, top), (right, bottom), (left, bottom)
        self.fill_polygon(corners, color, rotation_deg)

    def draw_polyline(self, points: ArrayLike, width: float, color: Color) -> None:
        corners = np.round((np.array(points) + 1) * CANVAS_SIZE_PX / 2).astype(np.int32)
        thickness = round(width * CANVAS_SIZE_PX / 2)
        cv2.polylines(self.image, [corners], False, color, thickness, cv2.LINE_AA)

    def draw_text(
        self,
        text: str,
        width: float,
        height: float,
        color: Color,
        center_y: float = 0,
        center_x: float = 0,
    ) -> None:
        """Scale `text` to `width` and `height`."""
        mask = np.zeros((2 * _FONT_SIZE_PX, (len(text) + 1) * _FONT_SIZE_PX), np.uint8)
        origin = (_FONT_SIZE_PX // 4, 3 * _FONT_SIZE_PX // 2)
        glyphs = text.replace("0", "O")  # The font's zero is slashed.
        cv2.putText(mask, glyphs, origin, (255,), _FONT, _FONT_SIZE_PX, _FONT_WEIGHT)
        x, y, mask_width, mask_height = cv2.boundingRect(mask)
        width_px = round(width * CANVAS_SIZE_PX / 2)
        height_px = round(height * CANVAS_SIZE_PX / 2)
        trimmed_mask = mask[y : y + mask_height, x : x + mask_width]
        alpha = cv2.resize(trimmed_mask, (width_px, height_px))[..., None] / 255
        left = (CANVAS_SIZE_PX - width_px) // 2 + round(center_x * CANVAS_SIZE_PX / 2)
        top = (CANVAS_SIZE_PX - height_px) // 2 + round(center_y * CANVAS_SIZE_PX / 2)
        region = self.image[top : top + height_px, left : left + width_px]
        region[:] = region * (1 - alpha) + np.array(color) * alpha

    def flip_horizontally(self) -> None:
        self.image = np.ascontiguousarray(self.image[:, ::-1])
