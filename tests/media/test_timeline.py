"""Timestamp discontinuities and intervals."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashcam.core.recording import Interval
from dashcam.media.timeline import Timeline, find_missing_intervals, merge_intervals


def map_timestamps(timestamps_s, frame_rate, key_indices=(0,)):
    timeline = Timeline(frame_rate)
    pairs = pairwise([*timestamps_s, None])
    return [timeline.map_timestamp(*pair, index in key_indices) for index, pair in enumerate(pairs)]


@pytest.mark.parametrize(
    ("timestamps_s", "key_indices", "expected_s"),
    [
        ([0, 0.1, 0, 0.1], (0, 2), [0, 0.1, 0.2, 0.3]),
        ([95443.6, 95443.7, 0.08, 0.18], (0,), [95443.6, 95443.7, 95443.8, 95443.9]),
        ([0, 0.1, 700, 0.3], (0,), [0, 0.1, 0.2, 0.3]),
        ([0, 0.1, 700, 700.1], (0, 2), [0, 0.1, 700, 700.1]),
        ([0, 0.1, 9000, 9000.1], (0, 2), [0, 0.1, 0.2, 0.3]),
        ([None, None, None], (0,), [0, 0.1, 0.2]),
    ],
    ids=["concatenated", "wrapped", "one corrupt", "dropout", "clock jump", "untimed"],
)
def test_time_axis_is_continuous(timestamps_s, key_indices, expected_s):
    assert map_timestamps(timestamps_s, 10, key_indices) == pytest.approx(expected_s)


@given(frame_rate=st.sampled_from([0.5, 1, 2, 30]), b_frame_count=st.integers(0, 15))
def test_reordering_is_not_a_discontinuity(frame_rate, b_frame_count):
    step = b_frame_count + 1
    indices = [0]
    for anchor in range(step, 4 * step, step):
        indices += [anchor, *range(anchor - b_frame_count, anchor)]
    timestamps_s = [index / frame_rate for index in indices]

    assert map_timestamps(timestamps_s, frame_rate) == timestamps_s


def test_missing_interval_is_relative_to_the_frame_interval():
    assert find_missing_intervals([0, 2, 4, 6]) == []
    assert find_missing_intervals([0, 0.1, 0.2, 0.9, 1, 1.1, 3]) == [pytest.approx((1.2, 3))]


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9))))
def test_merged_intervals_are_disjoint_and_cover_the_same_times(starts_and_lengths):
    intervals = [Interval(start, start + length) for start, length in starts_and_lengths]

    merged = merge_intervals(intervals)

    assert all(first.end_s < second.start_s for first, second in pairwise(merged))
    assert {time_s for interval in merged for time_s in range(*interval)} == {
        time_s for interval in intervals for time_s in range(*interval)
    }
