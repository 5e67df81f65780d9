"""Renders, encodes and cuts video as dashcams write it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import chain, count, islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.frame import PictureType

from dashcam.core.geometry import Image
from dashcam.demo.drive import DURATION_S, render_frame

FRAME_RATE = 30
FRAME_SIZE = (1920, 1080)
NOISE_AMPLITUDE, NOISE_MARGIN_PX = 9, 64
SIGN_FREE_TOP_FRACTION = 0.6
"""The demo drive has no sign below this fraction of its height."""


@dataclass(frozen=True)
class Encoding:
    size: tuple[int, int] = FRAME_SIZE
    frame_rate: int = FRAME_RATE
    megabits_per_s: int = 15
    key_interval_s: float = 1
    b_frame_count: int = 0
    is_hevc: bool = False


def encode_clip(path: Path, frames: Iterable[av.VideoFrame], encoding: Encoding) -> None:
    key_interval = round(encoding.key_interval_s * encoding.frame_rate)
    parameters = f"keyint={key_interval}:scenecut=0:bframes={encoding.b_frame_count}:b-adapt=0"
    with av.open(path, "w", format="mp4") as container:
        if encoding.is_hevc:
            parameters += ":open-gop=0:sao=1:log-level=none"
            options = {"preset": "ultrafast", "x265-params": parameters}
            stream = container.add_stream("libx265", encoding.frame_rate, {**options})
        else:
            options = {"preset": "veryfast", "x264-params": parameters}
            stream = container.add_stream("libx264", encoding.frame_rate, {**options})
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height = encoding.size
        stream.cctx.bit_rate = encoding.megabits_per_s * 10**6
        stream.cctx.thread_type = "AUTO"
        for index, frame in enumerate(frames):
            frame.pts = index
            frame.time_base = Fraction(1, encoding.frame_rate)
            frame.pict_type = PictureType.NONE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def iter_looped_frames(path: Path) -> Iterator[av.VideoFrame]:
    while True:
        with av.open(path) as container:
            yield from container.decode(video=0)


def render_drive_image(time_s: float, has_signs: bool = True) -> Image:
    """Return the looped demo drive at `FRAME_SIZE`. Without signs, only its ground is shown."""
    image = render_frame(time_s % DURATION_S)
    top = 0 if has_signs else round(SIGN_FREE_TOP_FRACTION * len(image))
    return cv2.resize(image[top:], FRAME_SIZE)


@cache
def _generate_noise() -> Image:
    width, height = FRAME_SIZE
    shape = height + NOISE_MARGIN_PX, width + NOISE_MARGIN_PX, 3
    return np.random.default_rng(0).integers(0, NOISE_AMPLITUDE, shape, np.uint8)


def add_sensor_noise(images: Iterable[Image]) -> Iterator[av.VideoFrame]:
    """Noise makes rendered images as expensive to decode as camera footage."""
    width, height = FRAME_SIZE
    for index, image in enumerate(images):
        top, left = index * 7 % NOISE_MARGIN_PX, index * 13 % NOISE_MARGIN_PX
        noisy_image = cv2.add(image, _generate_noise()[top : top + height, left : left + width])
        yield av.VideoFrame.from_ndarray(np.asarray(noisy_image, np.uint8), "bgr24")


def cut_clips(source_path: Path, output_paths: Iterable[Path], frame_count: int) -> None:
    """Copy consecutive parts of the looped source, which has no B-frames, without re-encoding.

    Each output is titled with its name, which makes its content unique.
    """
    with av.open(source_path) as source:
        source_stream = source.streams.video[0]
        packets = (packet for _ in count() for packet in _iter_packets(source_path))
        for path in output_paths:
            with av.open(path, "w", format="mp4") as container:
                container.metadata["title"] = path.name
                stream = container.add_stream_from_template(source_stream)
                key_packet = next(packet for packet in packets if packet.is_keyframe)
                for index, packet in enumerate(islice(chain([key_packet], packets), frame_count)):
                    packet.stream = stream
                    packet.time_base = Fraction(1, FRAME_RATE)
                    packet.pts = packet.dts = index
                    packet.duration = 1
                    container.mux(packet)


def _iter_packets(path: Path) -> Iterator[av.Packet[av.VideoStream]]:
    with av.open(path) as container:
        yield from (packet for packet in container.demux(container.streams.video[0]) if packet.size)
