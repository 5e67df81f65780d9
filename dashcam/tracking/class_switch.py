"""Detects that a different sign has replaced a track's sign at the same image position."""

from collections.abc import Sequence
from itertools import takewhile

from dashcam.core.observation import Observation
from dashcam.tracking.track import Track, get_match_key

MIN_CONFIDENCE = 0.85
MIN_OBSERVATION_COUNT = 3
MIN_DURATION_S = 0.35
MIN_NEW_SIZE_PX = 24
RELIABLE_SIZE_PX = 48
COMPARABLE_SIZE_RATIO = 0.9
WINDOW_LENGTH = 120


def _is_sustained(observations: Sequence[Observation], min_duration_s: float) -> bool:
    return (
        len(observations) >= MIN_OBSERVATION_COUNT
        and observations[-1].time_s - observations[0].time_s >= min_duration_s
    )


def detect_class_switch(track: Track) -> int:
    """Return how many trailing observations show a new sign, or 0.

    A label that changes because the sign became large enough to classify is not a switch.
    """
    label = track.last.label
    if not label.is_reportable or len(track.vote.observation_counts) == 1:
        return 0
    window = track.observations[-WINDOW_LENGTH:]
    tail_length = len(list(takewhile(lambda item: item.label == label, reversed(window))))
    head, tail = window[:-tail_length], window[-tail_length:]
    confident_tail = [item for item in tail if item.confidence > MIN_CONFIDENCE]
    if not head or not _is_sustained(confident_tail, MIN_DURATION_S):
        return 0
    new_size = confident_tail[-1].box.size
    if new_size < MIN_NEW_SIZE_PX or tail_length > WINDOW_LENGTH / 2:
        return 0
    previous_label = Track(head).vote.top_label
    min_size = min(RELIABLE_SIZE_PX, COMPARABLE_SIZE_RATIO * new_size)
    reliable_head = [
        item
        for item in head
        if item.label == previous_label
        and item.confidence > MIN_CONFIDENCE
        and item.box.size >= min_size
    ]
    is_different = get_match_key(previous_label) != get_match_key(label)
    is_switch = is_different and _is_sustained(reliable_head, MIN_DURATION_S / 2)
    return tail_length if is_switch else 0
