"""Writes H.264 in MP4, which every browser plays."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.video.reformatter import Colorspace

from dashcam.imaging.frame import YuvFrame
from dashcam.imaging.transforms import resize
from dashcam.media.container import get_planes
from dashcam.media.decoder import TimedFrame

ENCODER_OPTIONS = {"preset": "veryfast", "crf": "23"}
_TIME_BASE = Fraction(1, 90_000)
_SMPTE_170M = 6
"""The tag of BT.601 that players recognize."""
_LUMA_TO_LIMITED = (219 / 255, 16)
_CHROMA_TO_LIMITED = (224 / 255, 128 * 31 / 255)
_TO_LIMITED_RANGE = (_LUMA_TO_LIMITED, _CHROMA_TO_LIMITED, _CHROMA_TO_LIMITED)
"""The gain and the offset for each plane."""


def write_video(
    path: Path,
    frames: Iterable[TimedFrame],
    frame_rate: float,
    draw_frame: Callable[[TimedFrame], None] = lambda frame: None,
    max_width: int | None = None,
) -> None:
    """Encode `frames` at their own times. `draw_frame` receives a writable copy of each."""
    muxer_options = {"movflags": "+faststart"}
    with av.open(str(path.absolute()), "w", format="mp4", options=muxer_options) as container:
        nominal_rate = Fraction(frame_rate).limit_denominator(1001)
        stream = container.add_stream("libx264", nominal_rate, dict(ENCODER_OPTIONS))
        stream.time_base = stream.cctx.time_base = _TIME_BASE
        stream.cctx.thread_type = "AUTO"
        pts = -1
        for time_s, frame in frames:
            if pts < 0:
                _configure_encoder(stream.cctx, frame, max_width)
            output = av.VideoFrame(stream.cctx.width, stream.cctx.height, "yuv420p")
            draw_frame(TimedFrame(time_s, _copy_pixels(frame, output)))
            pts = max(round(time_s / _TIME_BASE), pts + 1)
            output.pts = pts
            output.time_base = _TIME_BASE
            container.mux(stream.encode(output))
        container.mux(stream.encode(None))


def _configure_encoder(
    encoder: av.VideoCodecContext, frame: YuvFrame, max_width: int | None
) -> None:
    scale = min((max_width or frame.width) / frame.width, 1)
    # 4:2:0 chroma needs even dimensions.
    encoder.width = max(round(frame.width * scale) // 2 * 2, 2)
    encoder.height = max(round(frame.height * scale) // 2 * 2, 2)
    encoder.colorspace = Colorspace.ITU709 if frame.bt709 else _SMPTE_170M


def _copy_pixels(frame: YuvFrame, output: av.VideoFrame) -> YuvFrame:
    """Fill `output` with `frame` in limited range, and return a writable view of `output`."""
    planes = get_planes(output)
    for plane, source, (gain, offset) in zip(planes, frame.planes, _TO_LIMITED_RANGE, strict=True):
        height, width = plane.shape
        is_same_scale = source.shape[1] - width < 2
        pixels = source[:height, :width] if is_same_scale else resize(source, width, height)
        if frame.full_range:
            pixels = cv2.convertScaleAbs(pixels, alpha=gain, beta=offset)
        plane[:] = pixels
    return YuvFrame(planes, full_range=False, bt709=frame.bt709)
