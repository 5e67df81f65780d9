"""The runtime's CLAHE, and the alternatives that a recipe can select."""

import cv2
import numpy as np
import pytest
from helpers.media import render_close_up
from skimage import exposure

from dashcam.recognition.preprocessing import CLAHE_CLIP_LIMIT, CLAHE_TILE_COUNT, apply_clahe
from training.recipe import Preprocess
from training.sampling.preprocessing import preprocess_sample

TILE_SIZE_PX = 64


def test_clahe_is_close_to_scikit_images():
    side_px = TILE_SIZE_PX * CLAHE_TILE_COUNT
    image = cv2.resize(render_close_up("speed_limit_50", 400), (side_px, side_px))
    gray = cv2.normalize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), None, 0, 255, cv2.NORM_MINMAX)
    expected = 255 * exposure.equalize_adapthist(gray, TILE_SIZE_PX, CLAHE_CLIP_LIMIT / 256)

    mean_error = np.abs(apply_clahe(gray) - expected).mean()

    assert mean_error < 8
    assert mean_error < np.abs(gray - expected).mean()


@pytest.mark.parametrize("contrast", ["opencv", "equalize_adapthist", "adjust_log"])
@pytest.mark.parametrize(
    ("channels", "channel_count"), [("grey", 1), ("colour", 3), ("colour_and_grey", 4)]
)
def test_each_contrast_method_changes_the_input(render_crop, channels, channel_count, contrast):
    crop = render_crop("stop")

    equalized = preprocess_sample(crop, Preprocess(channels=channels, contrast=contrast))
    unequalized = preprocess_sample(crop, Preprocess(channels=channels, contrast="none"))

    assert (equalized.shape, equalized.dtype) == ((48, 48, channel_count), np.uint8)
    assert not np.array_equal(equalized, unequalized)
