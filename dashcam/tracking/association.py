"""Matches observations to tracks. Distances are in multiples of the sign's size."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from dashcam.core.geometry import Box
from dashcam.core.labels import BACKGROUND_LABEL
from dashcam.core.observation import Observation
from dashcam.tracking.track import Track

BACKGROUND_COST, BACKGROUND_MAX_GAP_S, BACKGROUND_MIN_IOU = 3, 0.4, 0.4
REAPPEARANCE_COST, REAPPEARANCE_MIN_SIMILARITY, REAPPEARANCE_MIN_IOU = 2, 0.5, 0.4
MISMATCH_MAX_SIMILARITY = 0.2
MISMATCH_COST, MISMATCH_MAX_GAP_S, MISMATCH_MIN_IOU = 2.5, 0.5, 0.35
LAST_BOX_MAX_GAP_S = 0.2

CONSECUTIVE_GAP_S = 0.36
"""Within this gap a similar label widens the gate. After it, it may be the next sign of a row."""
BASE_RADIUS = 0.55
BASE_SIZE_TOLERANCE, SIZE_TOLERANCE_GAIN = 0.3, 0.1
NEW_TRACK_RADIUS_PER_S, NEW_TRACK_GROWTH_PER_S = 2, 1.5
NEW_TRACK_BONUS_RADIUS_PER_S, NEW_TRACK_MAX_BONUS_RADIUS = 50, 7
RADIUS_PER_S, RADIUS_PER_DISPLACEMENT, RADIUS_BONUS_GAIN = 0.5, 0.5, 1.4
STOPPED_RADIUS, STOPPED_MAX_SHRINK, STOPPED_PENALTY = 0.5, 0.2, 0.3
DISTANCE_WEIGHT, SIZE_WEIGHT, LABEL_WEIGHT = 0.5, 2, 1.2


class _Gate(NamedTuple):
    """The limits on center distance and log size ratio, relative to `expected_box`."""

    expected_box: Box
    radius: float
    max_shrink: float
    max_growth: float

    def compute_cost(self, box: Box) -> float:
        expected = self.expected_box
        distance = math.dist(expected.center, box.center) / max(expected.size, box.size)
        growth = math.log(box.size / expected.size)
        if distance < self.radius and -self.max_shrink < growth < self.max_growth:
            return DISTANCE_WEIGHT * distance + SIZE_WEIGHT * abs(growth)
        return math.inf


def compute_association_cost(track: Track, observation: Observation, max_gap_s: float) -> float:
    """Return the cost of adding `observation` to `track`, or infinity if it is outside the gate."""
    gap_s = observation.time_s - track.last.time_s
    box = observation.box
    if observation.label == BACKGROUND_LABEL:
        # It votes against a track that it overlaps, but must not make that track drift.
        iou = track.get_expected_box(observation.time_s).iou(box)
        is_match = gap_s < BACKGROUND_MAX_GAP_S and iou > BACKGROUND_MIN_IOU
        return BACKGROUND_COST if is_match else math.inf
    similarity = track.compute_similarity(observation)
    if gap_s > max_gap_s:
        iou = track.last.box.iou(box)
        is_match = similarity > REAPPEARANCE_MIN_SIMILARITY and iou > REAPPEARANCE_MIN_IOU
        return REAPPEARANCE_COST if is_match else math.inf
    if similarity < MISMATCH_MAX_SIMILARITY:
        # With a different label it matches only at the expected position.
        iou = track.get_expected_box(observation.time_s).iou(box)
        if gap_s < LAST_BOX_MAX_GAP_S:
            iou = max(iou, track.last.box.iou(box))
        is_match = gap_s <= MISMATCH_MAX_GAP_S and iou > MISMATCH_MIN_IOU
        return MISMATCH_COST - iou if is_match else math.inf
    motion_cost = _compute_motion_cost(track, observation, similarity)
    return motion_cost + LABEL_WEIGHT * (1 - similarity) + gap_s


def _compute_motion_cost(track: Track, observation: Observation, similarity: float) -> float:
    gap_s = observation.time_s - track.last.time_s
    last_box = track.last.box
    bonus = similarity if gap_s < CONSECUTIVE_GAP_S else 0
    tolerance = BASE_SIZE_TOLERANCE + SIZE_TOLERANCE_GAIN * (similarity + gap_s)
    predicted_box = track.predict_box(observation.time_s)
    if predicted_box is None:
        radius = BASE_RADIUS + NEW_TRACK_RADIUS_PER_S * gap_s
        radius += bonus * min(NEW_TRACK_BONUS_RADIUS_PER_S * gap_s, NEW_TRACK_MAX_BONUS_RADIUS)
        max_growth = tolerance + NEW_TRACK_GROWTH_PER_S * gap_s
        return _Gate(last_box, radius, tolerance, max_growth).compute_cost(observation.box)
    displacement = math.dist(predicted_box.center, last_box.center) / predicted_box.size
    radius = BASE_RADIUS + RADIUS_PER_S * gap_s + RADIUS_PER_DISPLACEMENT * displacement
    radius *= 1 + RADIUS_BONUS_GAIN * bonus
    # A predicted change of size may come from one poor box, so the last size remains possible.
    growth = math.log(predicted_box.size / last_box.size)
    max_shrink, max_growth = tolerance + max(growth, 0), tolerance - min(growth, 0)
    moving_gate = _Gate(predicted_box, radius, max_shrink, max_growth)
    # The vehicle may have braked, so the last position remains possible.
    stopped_gate = _Gate(
        last_box, STOPPED_RADIUS * (1 + bonus), STOPPED_MAX_SHRINK * (1 + bonus), tolerance
    )
    return min(
        moving_gate.compute_cost(observation.box),
        stopped_gate.compute_cost(observation.box) + STOPPED_PENALTY,
    )


def match_greedy(
    tracks: Sequence[Track], observations: Sequence[Observation], max_gap_s: float
) -> dict[Observation, Track]:
    """Return one-to-one matches, selected in ascending order of cost."""
    candidates = [
        (compute_association_cost(track, observation, max_gap_s), track, observation)
        for track in tracks
        for observation in observations
    ]
    matches: dict[Observation, Track] = {}
    for cost, track, observation in sorted(candidates, key=lambda candidate: candidate[0]):
        if cost < math.inf and observation not in matches and track not in matches.values():
            matches[observation] = track
    return matches
