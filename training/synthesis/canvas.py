"""Drawing primitives for BGRA templates. Positions and sizes are fractions of the template."""

from random import Random

import cv2
import numpy as np

from dashcam.core.geometry import Array, Image
from training.synthesis.palette import Color, sample_black, sample_white
from training.synthesis.typography import render_text

CANVAS_PX = 128
_CENTER_PX = CANVAS_PX // 2

type Point = tuple[float, float]


def create_disc(ring: Color, field: Color, field_radius: float, rim: float = 0) -> Image:
    """Return a disc with a white `rim`. `field_radius` is a fraction of its diameter."""
    template = np.full((CANVAS_PX, CANVAS_PX, 4), (*ring, 0), np.uint8)
    center = (2 * CANVAS_PX - 2, 2 * CANVAS_PX - 2)
    outer_color = (235, 235, 235) if rim else ring
    for radius, color in ((0.5, outer_color), (0.5 - rim, ring), (field_radius, field)):
        quarter_pixels = round(4 * CANVAS_PX * radius)
        cv2.circle(template, center, quarter_pixels, (*color, 255), -1, cv2.LINE_AA, 2)
    return template


def create_board(aspect: float, ground: Color, border: Color | None, rng: Random) -> Image:
    """Return a rectangle whose width is `aspect` times its height."""
    width = round(CANVAS_PX * min(aspect, 1))
    height = round(CANVAS_PX / max(aspect, 1))
    template = np.full((height, width, 4), (*ground, 255), np.uint8)
    if border is not None:
        inset = rng.randint(1, 4)
        corner = (width - 1 - inset, height - 1 - inset)
        cv2.rectangle(template, (inset, inset), corner, (*border, 255), rng.choice((1, 2, 2, 3)))
    return template


def create_disc_board(disc: Image, rng: Random) -> Image:
    """Return `disc` on a white square, as North America shows a prohibition."""
    board = create_board(1, sample_white(rng), sample_black(rng), rng)
    draw_image(board, disc, (0.5, 0.5), (rng.uniform(0.8, 0.9),) * 2)
    return board


def create_diamond(ground: Color, border: Color) -> Image:
    template = np.full((CANVAS_PX, CANVAS_PX, 4), (*ground, 0), np.uint8)
    for radius, color in ((0.52, ground), (0.485, border), (0.46, ground)):
        corners = [
            (0.5 - radius, 0.5),
            (0.5, 0.5 - radius),
            (0.5 + radius, 0.5),
            (0.5, 0.5 + radius),
        ]
        draw_polygon(template, corners, color)
    return template


def draw_polygon(template: Image, corners: list[Point], color: Color) -> None:
    points = np.rint(np.array(corners) * template.shape[1::-1] - 0.5).astype(np.int32)
    cv2.fillPoly(template, [points], (*color, 255), cv2.LINE_AA)


def draw_line(template: Image, start: Point, end: Point, color: Color, width_px: int) -> None:
    """Draw a line without changing the outline of `template`."""
    alpha = template[..., 3].copy()
    points = np.rint(np.array([start, end]) * template.shape[1::-1]).astype(int).tolist()
    cv2.line(template, points[0], points[1], (*color, 255), width_px, cv2.LINE_AA)
    template[..., 3] = alpha


def draw_image(template: Image, overlay: Image, center: Point, size: Point) -> None:
    """Composite the BGRA `overlay`, moved if necessary to stay inside `template`."""
    canvas_height, canvas_width = template.shape[:2]
    width = min(max(round(size[0] * canvas_width), 2), canvas_width)
    height = min(max(round(size[1] * canvas_height), 2), canvas_height)
    left = min(max(round(center[0] * canvas_width - width / 2), 0), canvas_width - width)
    top = min(max(round(center[1] * canvas_height - height / 2), 0), canvas_height - height)
    resized = cv2.resize(overlay, (width, height), interpolation=cv2.INTER_AREA)
    opacity = resized[..., 3].astype(np.float32)
    region = template[top : top + height, left : left + width, :3]
    region[:] = cv2.blendLinear(resized[..., :3], region, opacity, 255 - opacity)


def draw_mask(template: Image, mask: Array, center: Point, size: Point, color: Color) -> None:
    channels = [np.full_like(mask, channel) for channel in color]
    draw_image(template, cv2.merge([*channels, mask]), center, size)


def draw_text(
    template: Image,
    text: str,
    center: Point,
    size: Point,
    color: Color,
    rng: Random,
    font_path: str | None = None,
) -> None:
    """Draw `text` at the height of `size`, at most as wide, and near its natural proportions."""
    mask = render_text(text, rng, font_path)
    pixel_aspect = template.shape[0] / template.shape[1]
    natural_width = size[1] * mask.shape[1] / mask.shape[0] * pixel_aspect
    width = min(size[0], natural_width * rng.uniform(0.9, 1.3))
    jittered = (center[0] + rng.uniform(-0.012, 0.012), center[1] + rng.uniform(-0.012, 0.012))
    draw_mask(template, mask, jittered, (width, size[1]), color)
