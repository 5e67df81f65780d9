"""Arithmetic on clock readings, and their printed form.

A naive `datetime` is the reading of a camera's clock whose time zone is unknown.
"""

import math
from datetime import UTC, datetime, timedelta, timezone

SECONDS_PER_HOUR = 3600
SECONDS_PER_DAY = 86_400
UTC_OFFSET_STEP_S = 900
_MIN_UTC_OFFSET_S = -12 * SECONDS_PER_HOUR
_MAX_UTC_OFFSET_S = 14 * SECONDS_PER_HOUR


def get_reading_s(time: datetime) -> float:
    """Return the reading as seconds since 1970, ignoring its zone and the host's."""
    return time.replace(tzinfo=UTC).timestamp()


def create_timezone(utc_offset_s: float) -> timezone:
    return timezone(timedelta(seconds=round(utc_offset_s)))


def match_utc_offset(difference_s: float, tolerance_s: float = math.inf) -> int | None:
    """Return the UTC offset within `tolerance_s` of the difference of two clocks, or None."""
    offset_s = round(difference_s / UTC_OFFSET_STEP_S) * UTC_OFFSET_STEP_S
    is_in_range = _MIN_UTC_OFFSET_S <= offset_s <= _MAX_UTC_OFFSET_S
    return offset_s if is_in_range and abs(difference_s - offset_s) <= tolerance_s else None


def format_utc_offset(utc_offset_s: float) -> str:
    """Return `UTC`, or a name such as `UTC+02:00`."""
    return str(create_timezone(utc_offset_s))


def format_time(time: datetime, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    """Return `time` in the `strftime` format `pattern`, labeled with its zone or its clock.

    Examples are `2026-03-14 17:42:05 UTC+01:00` and `2026-03-14 17:42:05 (camera clock)`.
    """
    offset = time.utcoffset()
    label = "(camera clock)" if offset is None else format_utc_offset(offset.total_seconds())
    return f"{time.strftime(pattern)} {label}"
