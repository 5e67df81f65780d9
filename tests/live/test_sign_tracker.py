import math

import cv2
import numpy as np
import PIL.Image
import pytest
from helpers.live import get_close_up
from helpers.media import EXPECTED_SLUGS, SIGN_PASSES, render_road_frame

from dashcam.api.tracker import SignTracker
from dashcam.errors import InputError, UsageError

EPOCH_S = 1_800_000_000


def test_each_sign_is_completed_once_with_id_of_its_detections():
    tracker = SignTracker()
    buffer = render_road_frame(0)
    track_ids = set()
    signs = []

    for index in range(80):
        buffer[:] = render_road_frame(index / 10)
        result = tracker.update(buffer, EPOCH_S + index / 10)
        track_ids |= {detection.track_id for detection in result.detections}
        signs += result.signs
    remaining_signs = tracker.flush()

    assert [sign.sign for sign in signs] == EXPECTED_SLUGS[:2]
    assert [sign.sign for sign in remaining_signs] == EXPECTED_SLUGS[2:]
    assert {sign.id for sign in signs + remaining_signs} == track_ids
    assert [sign.last_s - EPOCH_S for sign in signs] == pytest.approx(
        [passed_s for _, passed_s, _ in SIGN_PASSES[:2]], abs=0.2
    )
    assert all(type(edge) is int for edge in signs[0].box)
    assert tracker.flush() == []


def test_pillow_image_gives_same_detection_as_array():
    image = get_close_up("speed_limit_50")
    pillow_image = PIL.Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))

    results = [SignTracker({"country": "GB"}).update(frame, 0) for frame in (image, pillow_image)]

    (first,), (second,) = (result.detections for result in results)
    assert (first.sign, first.unit, first.box) == ("speed_limit_50", "mph", second.box)
    assert first.label == second.label


def test_annotate_draws_on_copy_and_box_is_usable_as_slice():
    image = get_close_up("stop").copy()
    result = SignTracker().update(image, 0)

    annotated = result.annotate()

    x1, y1, x2, y2 = result.detections[0].box
    assert image[y1:y2, x1:x2].shape[:2] == pytest.approx((160, 160), abs=20)
    assert np.array_equal(image, get_close_up("stop"))
    assert annotated.shape == image.shape
    assert not np.array_equal(annotated, image)


@pytest.mark.parametrize("time_s", [1, 0.5, math.nan, math.inf])
def test_time_must_increase_until_flush(time_s):
    tracker = SignTracker()
    tracker.update(get_close_up(None), 1)

    with pytest.raises(UsageError, match="time_s"):
        tracker.update(get_close_up(None), time_s)

    tracker.flush()
    assert tracker.update(get_close_up(None), 0).detections == []


def test_missing_frame_is_refused():
    with pytest.raises(InputError, match="expected a gray, BGR or BGRA array"):
        SignTracker().update(None, 0)
