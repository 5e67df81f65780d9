"""The sky, hills and grass behind the generated drive."""

from functools import cache

import cv2
import numpy as np

from dashcam.core.geometry import Array, Image

WIDTH, HEIGHT, HORIZON_Y = 1280, 720, 400
PAN_RANGE_PX = 400

_GRADIENT_COLORS = {
    0: (190, 120, 55),
    230: (228, 190, 150),
    HORIZON_Y: (205, 220, 245),
    HORIZON_Y + 2: (135, 178, 155),
    500: (72, 150, 112),
    HEIGHT: (48, 120, 78),
}
"""By pixel row."""
_SUN_X, _SUN_Y, _SUN_RADIUS_PX, _SUN_COLOR = 560, 235, 30, (215, 245, 255)
_CLOUD_BRIGHTNESS, _CLOUD_OCTAVES = 252, (1, 2, 4, 9)
_HILL_RANGES = ((105, (200, 178, 165)), (62, (172, 160, 132)), (26, (135, 158, 122)))
"""The height in pixels and the color, from far to near."""
_HILL_OCTAVES = (1, 2.1, 4.3, 9.7)


def _blend(image: Array, color: tuple[int, int, int] | int, alpha: Array) -> None:
    image += (np.array(color) - image) * alpha[..., None]


@cache
def render_backdrop() -> Image:
    """Return an image that is `PAN_RANGE_PX` wider than a frame, for panning in bends."""
    rng = np.random.default_rng(5)
    y, x = np.mgrid[:HEIGHT, : WIDTH + PAN_RANGE_PX].astype(np.float32)
    channels = zip(*_GRADIENT_COLORS.values(), strict=True)
    gradient = [np.interp(y, list(_GRADIENT_COLORS), channel) for channel in channels]
    image = np.dstack(gradient).astype(np.float32)

    sun_distance = np.hypot(x - _SUN_X, y - _SUN_Y)
    glow = np.exp(-sun_distance / 170) * 0.75 + np.clip(_SUN_RADIUS_PX - sun_distance, 0, 1)
    _blend(image, _SUN_COLOR, np.clip(glow * (y < HORIZON_Y), 0, 1))

    noise = np.zeros(y.shape)
    for octave in _CLOUD_OCTAVES:
        grid = rng.normal(size=(9 * octave, 6 * octave))
        noise += cv2.resize(grid, y.shape[::-1], interpolation=cv2.INTER_CUBIC) / octave
    cloud_alpha = np.clip(noise - 0.45, 0, 1) * np.clip((310 - y) / 260, 0, 0.7)
    _blend(image, _CLOUD_BRIGHTNESS, cloud_alpha)

    for height_px, color in _HILL_RANGES:
        waves = sum(
            np.sin(x[0] / (230 / octave) + rng.uniform(0, 6)) / octave for octave in _HILL_OCTAVES
        )
        ridge_y = HORIZON_Y - height_px * (0.75 + 0.33 * waves)
        _blend(image, color, np.clip(y - ridge_y, 0, 1) * (y <= HORIZON_Y + 2))
    return image.clip(0, 255).astype(np.uint8)
