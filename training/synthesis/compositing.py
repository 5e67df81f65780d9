"""Ages a template and composites it into a photograph."""

from random import Random

import cv2
import numpy as np

from dashcam.core.geometry import Array, Box, Image
from training.augmentation import camera
from training.augmentation.conditions import add_occlusions
from training.augmentation.geometric import IDENTITY, compute_pixel_matrix
from training.synthesis import palette

_BLOOM_KERNEL = np.ones((3, 3), np.uint8)


def _draw_post(color: Image, rng: Random) -> None:
    """Draw a post that passes in front of the sign, as between two boards back to back."""
    height, width = color.shape[:2]
    x = round(width * rng.triangular(0, 1))
    width_px = max(round(min(height, width) * rng.uniform(0.04, 0.12)), 1)
    cv2.line(color, (x, 0), (x + rng.randint(-3, 3), height), (rng.randint(30, 170),) * 3, width_px)


def _bleach_red(color: Image, fraction: float) -> Image:
    """Move red paint toward white by `fraction`. Sunlight fades it before blue or black."""
    red = cv2.merge([color[..., 2]] * 3)
    return cv2.addWeighted(color, 1 - fraction, cv2.max(color, red), fraction, 0)


def degrade_template(template: Image, rng: Random, brightness: float) -> Image:
    """Fade, soil and shade `template`, with its white at about `brightness` of full scale."""
    color = cv2.cvtColor(template, cv2.COLOR_BGRA2BGR)
    if rng.random() < 0.12:
        add_occlusions(color, rng)
    if rng.random() < 0.04:
        _draw_post(color, rng)
    if rng.random() < 0.06:
        color = _bleach_red(color, rng.uniform(0.2, 0.65))
    if rng.random() < 0.5:  # A camera's tone curve makes paint lighter or darker than a drawing.
        color = camera.apply_gamma(color, camera.sample_log_uniform(rng, 0.65, 1.7))
    black_level = rng.uniform(0, 100) if rng.random() < 0.25 else rng.uniform(0, 30)
    gains = camera.sample_gains(rng, brightness, 0.07)
    color = camera.transform_color(
        color, gains, rng.uniform(0.5, 1.1), rng.gauss(0, 0.06), black_level
    )
    if rng.random() < 0.4:
        color = camera.add_uneven_light(color, rng)
    if rng.random() < 0.18:  # Retroreflective white blooms over the adjacent ink.
        color = cv2.addWeighted(color, 0.45, cv2.dilate(color, _BLOOM_KERNEL), 0.55, 0)
    degraded = cv2.cvtColor(color, cv2.COLOR_BGR2BGRA)
    degraded[..., 3] = template[..., 3]
    return degraded


def sample_brightness(background: Image, rng: Random, is_night: bool) -> float:
    """Return a sign's brightness: usually that of `background`, at times backlit or saturated."""
    if is_night:
        return (
            camera.sample_log_uniform(rng, 0.11, 0.6)
            if rng.random() < 0.4
            else rng.uniform(0.6, 1.3)
        )
    random_value = rng.random()
    if random_value < 0.04:
        return rng.uniform(1.2, 1.5)
    if random_value < 0.38:
        return camera.sample_log_uniform(rng, 0.17, 1.2)
    ambient = (cv2.mean(background)[1] + 25) / 255
    return min(ambient * camera.sample_log_uniform(rng, 0.7, 2.6), 1.2)


def draw_mount(background: Image, box: Box, rng: Random, brightness: float) -> None:
    """Draw what a sign at `box` is fixed to: usually a pole, at times a backing board."""
    x, y = box.center
    if rng.random() < 0.7:
        top = round(y - box.height * rng.choice((0, 0, 2)))
        half_width = box.width * rng.uniform(0.025, 0.065)
        bottom_right = (round(x + half_width), round(box.y2 + 3 * box.height))
        gray = rng.randint(20, 190) * min(brightness, 1)
        cv2.rectangle(background, (round(x - half_width), top), bottom_right, (gray,) * 3, -1)
    if rng.random() < 0.11:
        sample_color = rng.choice(
            (
                *[palette.sample_fluorescent] * 3,
                palette.sample_yellow,
                palette.sample_blue,
                palette.sample_black,
            )
        )
        color = [channel * brightness for channel in sample_color(rng)]
        x1, y1, x2, y2 = box.expand(rng.uniform(0.08, 0.35)).to_pixels()
        cv2.rectangle(background, (x1, y1), (x2, y2), color, -1)


def create_overcast_sky(rng: Random, side_px: int, brightness: float) -> Image:
    """Return a sky about as bright as the white of a sign of `brightness`."""
    gains = camera.sample_gains(rng, min(brightness, 1) * rng.uniform(0.8, 1.25), 0.04)
    sky = camera.transform_color(np.full((side_px, side_px, 3), 230, np.uint8), gains)
    return camera.add_uneven_light(sky, rng) if rng.random() < 0.3 else sky


def draw_post_pair(background: Image, box: Box, rng: Random, brightness: float) -> None:
    """Draw two parallel posts beside `box`, which continue below it."""
    slope = rng.gauss(0, 0.15)
    color = (rng.randint(20, 150) * min(brightness, 1),) * 3
    width_px = max(round(box.width * rng.uniform(0.03, 0.09)), 1)
    x, y = box.center
    y_offsets = np.array([-rng.choice((0.5, 2)), 3]) * box.height
    for side in (-1, 1):
        post_x = x + side * box.width * rng.uniform(0.4, 0.78)
        top, bottom = np.rint([post_x + slope * y_offsets, y + y_offsets]).astype(int).T.tolist()
        cv2.line(background, top, bottom, color, width_px, cv2.LINE_AA)


def composite(background: Image, template: Image, box: Box, affine: Array) -> None:
    """Blend the BGRA `template` into `background` at `box`, moved by the unit map `affine`."""
    x1, y1, x2, y2 = box.expand(0.3).clip(background.shape[1], background.shape[0]).to_pixels()
    if x2 <= x1 or y2 <= y1:
        return
    height, width = template.shape[:2]
    while width > 1.6 * box.width and min(width, height) > 3:
        width, height = width // 2, height // 2
        template = cv2.resize(template, (width, height))
    matrix = compute_pixel_matrix(affine, Box(0, 0, width, height), box.translate(-x1, -y1))
    warped = cv2.warpAffine(template, matrix, (x2 - x1, y2 - y1))
    opacity = warped[..., 3].astype(np.float32)
    region = background[y1:y2, x1:x2]
    color = cv2.cvtColor(warped, cv2.COLOR_BGRA2BGR)
    region[:] = cv2.blendLinear(color, region, opacity, 255 - opacity)


def composite_degraded(
    background: Image,
    template: Image,
    box: Box,
    rng: Random,
    brightness: float,
    affine: Array = IDENTITY,
) -> None:
    composite(background, degrade_template(template, rng, brightness), box, affine)


def attach_plate(template: Image, plate: Image, rng: Random) -> Image:
    """Join `plate`, at the same width, to the bottom or top edge of `template`."""
    height, width = template.shape[:2]
    size = (width, round(height * rng.uniform(0.2, 0.45)))
    plate = cv2.resize(plate, size, interpolation=cv2.INTER_AREA)
    return np.vstack((template, plate) if rng.random() < 0.7 else (plate, template))


def create_page(rng: Random, side_px: int) -> Image:
    """Return paper or a screen, as behind a sign held up to a webcam."""
    white = (min(rng.randint(215, 290), 255),) * 3
    gray = (rng.randint(0, 200),) * 3
    color = rng.choice((white, white, white, gray, palette.sample_any_color(rng)))
    return np.full((side_px, side_px, 3), color, np.uint8)
