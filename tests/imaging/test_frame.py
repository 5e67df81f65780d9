"""Large crops come from a pyramid, and show the same pixels as the full-size frame."""

import cv2
import numpy as np
import pytest

from dashcam.core.geometry import Box
from dashcam.imaging.frame import BgrFrame, YuvFrame

FRAME_FACTORIES = pytest.mark.parametrize("create_frame", [BgrFrame, YuvFrame.from_bgr])


def render_pattern():
    blocks = np.random.default_rng(0).integers(40, 216, (9, 16, 3), np.uint8)
    return cv2.resize(blocks, (1918, 1078))


@FRAME_FACTORIES
@pytest.mark.parametrize(
    "box", [Box(301, 203, 601, 503), Box(900, 20, 1918, 1078), Box(-500, -900, 2400, 2000)]
)
def test_reduced_crop_matches_full_size_crop(create_frame, box):
    frame = create_frame(render_pattern())

    reduced_crop = frame.crop(box, min_side_px=64)

    assert 64 <= min(reduced_crop.shape[:2]) < box.height / 2
    size = reduced_crop.shape[1::-1]
    expected_crop = cv2.resize(frame.crop(box), size, interpolation=cv2.INTER_AREA)
    assert cv2.absdiff(reduced_crop, expected_crop).mean() < 4


@FRAME_FACTORIES
def test_written_region_shows_in_reduced_crops(create_frame):
    frame = create_frame(render_pattern())
    box = Box(200, 200, 800, 800)
    frame.crop(box, min_side_px=64)

    frame.write_region(100, 100, np.zeros((800, 800, 3), np.uint8))

    assert frame.crop(box, min_side_px=64).max() < 3
