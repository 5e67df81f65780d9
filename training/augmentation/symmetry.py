"""Flips and quarter turns that preserve a kind or map it to another."""

from collections.abc import Callable

import numpy as np

from dashcam.core.geometry import Image

TRANSFORMS: dict[str, Callable[[Image], Image]] = {
    "mirror": np.fliplr,
    "flip": np.flipud,
    "left": np.rot90,
    "half": lambda image: np.rot90(image, 2),
    "right": lambda image: np.rot90(image, 3),
}

_MIRROR_INVARIANT = """
    priority_next_junction yield general_caution bumpy_road traffic_signals ice_or_snow crossroads
    hump dip road_narrows no_stopping left_or_right pass_either_side one_way level_crossing_gated
    dead_end
""".split()  # noqa: SIM905
FACING_EITHER_WAY = """
    slippery_road road_works pedestrians children bicycles wild_animals farm_animals falling_rocks
    loose_gravel soft_verge crosswind trams level_crossing_ungated pedestrian_crossing
    cycle_crossing cycle_path footpath shared_path segregated_path no_bicycles no_pedestrians
    no_motorcycles no_tractors no_carts no_horn no_buses living_street
""".split()  # noqa: SIM905
"""Their pictograms are asymmetric, but the direction differs by country and side of the road."""
_MIRROR_PAIRS = (
    ("curve_left", "curve_right"),
    ("double_curve", "double_curve_right"),
    ("road_narrows_left", "road_narrows_right"),
    ("side_road_left", "side_road_right"),
    ("merge_left", "merge_right"),
    ("turn_left", "turn_right"),
    ("left_here", "right_here"),
    ("ahead_or_left", "ahead_or_right"),
    ("keep_left", "keep_right"),
    ("no_left_turn", "no_right_turn"),
)

SYMMETRIES: dict[str, dict[str, str]] = {
    **{kind: {"mirror": kind} for kind in _MIRROR_INVARIANT + FACING_EITHER_WAY},
    **{left: {"mirror": right} for left, right in _MIRROR_PAIRS},
    **{right: {"mirror": left} for left, right in _MIRROR_PAIRS},
    "priority_road": dict.fromkeys(TRANSFORMS, "priority_road"),
    "no_vehicles": dict.fromkeys(TRANSFORMS, "no_vehicles"),
    "no_entry": {"mirror": "no_entry"},
    "end_of_all_limits": {"half": "end_of_all_limits"},
    "ahead_only": {"mirror": "ahead_only", "left": "left_here", "right": "right_here"},
}
"""For each kind, the resulting kind by transform name."""


def get_symmetric_variants(image: Image, kind: str) -> list[tuple[Image, str]]:
    """Return `image` under each transform that gives a real sign, with that sign's kind."""
    return [
        (np.ascontiguousarray(TRANSFORMS[name](image)), result_kind)
        for name, result_kind in SYMMETRIES.get(kind, {}).items()
    ]
