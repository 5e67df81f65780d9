"""GPS positions."""

from typing import NamedTuple


class Fix(NamedTuple):
    """The camera's position at `time_s`. Each container states the origin of that time."""

    time_s: float
    lat: float
    lon: float
    speed_kmh: float | None = None
    heading_deg: float | None = None
