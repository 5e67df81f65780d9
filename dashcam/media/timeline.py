"""Maps a stream's timestamps to one continuous time axis, and finds the gaps on it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from dashcam.core.recording import Interval

MAX_FORWARD_JUMP_S = 3600
"""A longer jump is a timestamp discontinuity. A shorter one is missing video."""
MAX_REORDER_FRAME_COUNT, MIN_REORDER_TOLERANCE_S = 16, 2
"""B-frames move the presentation time backwards by at most the larger of these."""
MIN_GAP_S = 1
MIN_GAP_FRAME_COUNT = 3


class Timeline:
    """Removes timestamp wrap-arounds, and the resets where recordings were concatenated."""

    def __init__(self, frame_rate: float) -> None:
        self._interval_s = 1 / frame_rate
        self._reorder_tolerance_s = max(
            MAX_REORDER_FRAME_COUNT * self._interval_s, MIN_REORDER_TOLERANCE_S
        )
        self._offset_s = 0.0
        self._latest_s: float | None = None

    def map_timestamp(
        self, timestamp_s: float | None, next_timestamp_s: float | None, is_key_frame: bool
    ) -> float:
        """Return the time of the next packet in decoding order.

        `next_timestamp_s`, that of the packet after it, distinguishes one corrupt timestamp from
        a jump.
        """
        if self._latest_s is None:
            self._latest_s = timestamp_s or 0
            return self._latest_s
        expected_s = self._latest_s + self._interval_s
        time_s = expected_s if timestamp_s is None else timestamp_s + self._offset_s
        next_s = math.inf if next_timestamp_s is None else next_timestamp_s + self._offset_s
        tolerance_s = self._reorder_tolerance_s
        is_outlier = abs(next_s - expected_s) < tolerance_s < abs(time_s - next_s) - tolerance_s
        # A key frame is presented after every frame that precedes it in decoding order.
        min_time_s = self._latest_s - (0 if is_key_frame else tolerance_s)
        if is_outlier:
            time_s = expected_s
        elif not min_time_s <= time_s < self._latest_s + MAX_FORWARD_JUMP_S:
            self._offset_s += expected_s - time_s
            time_s = expected_s
        self._latest_s = max(self._latest_s, time_s)
        return time_s


def find_missing_intervals(frame_times_s: Sequence[float]) -> list[Interval]:
    """Return the intervals without a frame that are long relative to the usual frame interval."""
    times_s = np.unique(frame_times_s)
    if len(times_s) < 2:
        return []
    intervals_s = np.diff(times_s)
    usual_interval_s = float(np.median(intervals_s))
    min_interval_s = max(MIN_GAP_S, MIN_GAP_FRAME_COUNT * usual_interval_s)
    return [
        Interval(round(float(times_s[index]) + usual_interval_s, 3), float(times_s[index + 1]))
        for index in np.flatnonzero(intervals_s > min_interval_s)
    ]


def merge_intervals(intervals: Iterable[Interval]) -> list[Interval]:
    """Return the union of `intervals`, in ascending order."""
    merged: list[Interval] = []
    for interval in sorted(intervals):
        if merged and interval.start_s <= merged[-1].end_s:
            merged[-1] = Interval(merged[-1].start_s, max(merged[-1].end_s, interval.end_s))
        else:
            merged.append(interval)
    return merged
