"""Decodes selected frames of a segment or of a file."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from dashcam.core.recording import Interval
from dashcam.imaging.frame import YuvFrame
from dashcam.media.gop_decoder import GopDecoder
from dashcam.media.segment import Packet, PacketType, VideoSegment, split_packets
from dashcam.media.segmenter import VideoReader

MAX_OPEN_GOP_COUNT = 2
MIN_UNFILTERED_BITS_PER_PIXEL = 0.12
MAX_UNFILTERED_FRAME_COUNT = 128
"""In a GOP with a higher bit rate and fewer frames, deblocking changes pixels by about 1 level."""


class TimedFrame(NamedTuple):
    time_s: float
    frame: YuvFrame


class SegmentDecoder:
    """Reads frames at their own resolution, for recognition.

    Within a GOP, times must ascend, except for retained frames. Reads from two GOPs can alternate.
    """

    def __init__(self, segment: VideoSegment) -> None:
        self._geometry = segment.geometry
        self._gops = list(split_packets(segment.packets, segment, _starts_gop))
        self._open_decoders: dict[int, GopDecoder] = {}
        self._corrupt_intervals: dict[int, Interval] = {}
        self.retained_times_s: set[float] = set()
        """See `GopDecoder`."""
        self.key_times_s = [gop.start_s for gop in self._gops]
        """The times from which decoding can start, possibly including the segment's `end_s`."""

    @property
    def corrupt_intervals(self) -> list[Interval]:
        """From each decoding error so far to the end of its GOP, since errors propagate."""
        return sorted(self._corrupt_intervals.values())

    def read_frame(
        self, time_s: float, upcoming_times_s: Container[float] | None = None
    ) -> YuvFrame | None:
        """Return the frame at `time_s`. See `GopDecoder.read_frame`."""
        index = bisect_right(self.key_times_s, time_s) - 1
        gop = self._gops[index]
        decoder = self._open_decoders.pop(index, None)
        decoder = decoder or GopDecoder(gop, 1, _can_skip_deblocking(gop), self.retained_times_s)
        if len(self._open_decoders) == MAX_OPEN_GOP_COUNT:
            del self._open_decoders[min(self._open_decoders)]
        self._open_decoders[index] = decoder
        frame = decoder.read_frame(time_s, upcoming_times_s)
        if decoder.corrupt_s is not None:
            start_s = max(decoder.corrupt_s, gop.start_s)
            self._corrupt_intervals[index] = Interval(start_s, gop.end_s)
        return frame and self._geometry.resize_for(frame).convert_frame(frame)


def _starts_gop(start_s: float, packet: Packet, byte_count: int) -> bool:
    # Without presentation times, the leading frames of an open GOP cannot be identified.
    return packet.type is PacketType.KEY_FRAME and packet.codec.has_presentation_times


def _can_skip_deblocking(gop: VideoSegment) -> bool:
    if len(gop.packets) > MAX_UNFILTERED_FRAME_COUNT:
        return False
    bit_count = 8 * sum(len(packet.data) for packet in gop.packets if packet.time_s < gop.end_s)
    pixel_count = len(gop.list_frame_times()) * gop.geometry.width * gop.geometry.height
    return bit_count >= MIN_UNFILTERED_BITS_PER_PIXEL * pixel_count


def _decode_exactly(segment: VideoSegment, times_s: Sequence[float]) -> Iterator[TimedFrame]:
    """Yield the decodable frames at `times_s`, using all cores."""
    if not times_s:
        return
    decoder = GopDecoder(segment, thread_count=0)
    upcoming_times_s = set(times_s)
    for time_s in times_s:
        if frame := decoder.read_frame(time_s, upcoming_times_s):
            yield TimedFrame(time_s, segment.geometry.convert_frame(frame))


def iter_frames(
    reader: VideoReader, start_s: float = 0, end_s: float = math.inf
) -> Iterator[TimedFrame]:
    """Yield the frames from `start_s` to `end_s` inclusive, at `reader.display_size`."""
    for segment in reader.iter_segments():
        if segment.start_s > end_s:
            return
        times_s = [time_s for time_s in segment.list_frame_times() if start_s <= time_s <= end_s]
        yield from _decode_exactly(segment, times_s)


def find_nearest_time(times_s: Sequence[float], target_s: float) -> float:
    """Return the element of the ascending, non-empty `times_s` that is nearest to `target_s`."""
    index = bisect_left(times_s, target_s)
    return min(times_s[max(index - 1, 0) : index + 1], key=lambda time_s: abs(time_s - target_s))


def iter_frames_at(reader: VideoReader, times_s: Iterable[float]) -> Iterator[TimedFrame]:
    """Yield the frames nearest to `times_s` in ascending order, each once, in one pass."""
    target_times_s = sorted(times_s)
    for segment in reader.iter_segments():
        if not target_times_s:
            return
        for gop in split_packets(segment.packets, segment, _starts_gop):
            if frame_times_s := gop.list_frame_times():
                count = bisect_left(target_times_s, gop.end_s)
                nearest = {find_nearest_time(frame_times_s, t) for t in target_times_s[:count]}
                del target_times_s[:count]
                yield from _decode_exactly(gop, sorted(nearest))
