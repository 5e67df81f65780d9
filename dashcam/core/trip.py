"""Consecutive recordings of one camera on a common time axis."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from dashcam.core.clock import format_time
from dashcam.core.recording import Channel, Interval, Recording, Timestamp


class TripEntry(NamedTuple):
    """A recording and its start, in seconds from the start of the trip."""

    recording: Recording
    offset_s: float = 0
    is_contiguous: bool = False
    """Whether it follows the previous recording without an interruption."""

    @property
    def end_s(self) -> float:
        return self.offset_s + self.recording.duration_s


@dataclass(frozen=True)
class Trip:
    entries: tuple[TripEntry, ...]
    number: int = 0
    """The output field `trip`: the 1-based chronological index, which later scans can change."""
    id: int = 0
    """The database key, which stays the same when recordings are added. 0 until it is stored."""

    @cached_property
    def entries_by_id(self) -> dict[str, TripEntry]:
        return {entry.recording.id: entry for entry in self.entries}

    @property
    def duration_s(self) -> float:
        return max(entry.end_s for entry in self.entries)

    @property
    def channel(self) -> Channel:
        return self.entries[0].recording.channel

    @property
    def vehicle(self) -> str | None:
        return self.entries[0].recording.vehicle

    @property
    def start_time(self) -> datetime | None:
        return self.get_timestamp(0).time

    @property
    def title(self) -> str:
        if self.start_time:
            title = format_time(self.start_time, "%a %d %b %Y, %H:%M")
        else:
            title = PurePath(self.entries[0].recording.source).name
        if self.vehicle:
            title += f" ({self.vehicle})"
        return title if self.channel is Channel.FRONT else f"{title} ({self.channel})"

    def get_entry(self, trip_s: float) -> TripEntry:
        """Return the last entry that starts at or before `trip_s`."""
        index = bisect_right(self.entries, trip_s, key=lambda entry: entry.offset_s)
        return self.entries[max(index - 1, 0)]

    def get_timestamp(self, trip_s: float) -> Timestamp:
        entry = self.get_entry(trip_s)
        return entry.recording.get_timestamp(trip_s - entry.offset_s)

    def get_contiguous_groups(self) -> list[list[TripEntry]]:
        """Return the entries, split at each interruption of the recording."""
        groups: list[list[TripEntry]] = []
        for entry in self.entries:
            if entry.is_contiguous:
                groups[-1].append(entry)
            else:
                groups.append([entry])
        return groups

    def get_gaps(self) -> list[Interval]:
        """Return the recordings' intervals without usable video, in trip time."""
        return [
            Interval(entry.offset_s + gap.start_s, entry.offset_s + gap.end_s)
            for entry in self.entries
            for gap in entry.recording.gaps
        ]
