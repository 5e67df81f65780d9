"""Video as cameras write it gives the same signs and times as a clean clip."""

from fractions import Fraction
from functools import partial

import av
import cv2
import numpy as np
import pytest
from helpers.exports import get_slugs
from helpers.media import EXPECTED_SLUGS, render_background, render_road_frame
from helpers.video import (
    B_FRAMES,
    INTRA_REFRESH,
    OPEN_GOP,
    SHORT_DURATION_S,
    assert_expected_signs,
    remux_video,
    render_short_frame,
    write_short_clip,
)


def get_rotated_options(rotation_deg, is_mirrored=False):
    """Return the options of a clip whose display matrix undoes the transform of its frames."""

    def render(time_s):
        image = render_short_frame(time_s)
        return np.rot90(image[:, ::-1] if is_mirrored else image, -rotation_deg // 90)

    def configure(container, stream):
        stream.set_display_rotation(rotation_deg, hflip=is_mirrored)

    return {"render": render, "configure": configure}


def set_wide_pixels(container, stream):
    stream.cctx.sample_aspect_ratio = Fraction(4, 3)


def add_audio_track(container, stream):
    audio = container.add_stream("aac", 8000)
    silence = av.AudioFrame.from_ndarray(np.zeros((1, 32000), np.float32), "fltp", "mono")
    silence.rate = 8000
    silence.pts = 0
    container.mux(audio.encode(silence) + audio.encode(None))


def add_timecode_track(container, stream):
    stream.metadata["timecode"] = "01:00:00:00"


def add_still_image_track(container, stream):
    still = container.add_stream("libx264", 15, {"preset": "ultrafast"})
    still.cctx.width, still.cctx.height = 1280, 720
    frame = av.VideoFrame.from_ndarray(render_background(1280, 720), "bgr24")
    container.mux(still.encode(frame) + still.encode(None))


def render_at(size):
    return partial(render_short_frame, size=size)


VARIABLE_TIMES_S = [index / 30 for index in range(96) if index < 30 or not index % 3 * (index % 7)]
VARIANTS = {
    "h264.mov": {},
    "h264.avi": {},
    "h264.mkv": {},
    "h264.ts": {},
    "raw.h264": {},
    "raw-b-frames.h264": {"options": B_FRAMES},
    "raw.hevc": {"codec": "libx265"},
    "hevc.mp4": {"codec": "libx265"},
    "hevc.ts": {"codec": "libx265"},
    "hevc-10-bit.mp4": {"codec": "libx265", "pixel_format": "yuv420p10le"},
    "mjpeg.avi": {"codec": "mjpeg", "pixel_format": "yuvj422p", "full_range": True},
    "10-fps.mp4": {"rate": 10},
    "29.97-fps.mp4": {"rate": Fraction(30000, 1001)},
    "60-fps.mp4": {"rate": 60},
    "variable-rate.mp4": {"times_s": VARIABLE_TIMES_S},
    "late-start.ts": {"start_s": 5000},
    "late-start.mp4": {"start_s": 7},
    "b-frames.mp4": {"options": B_FRAMES},
    "b-frames.avi": {"options": B_FRAMES},
    "open-gop.mp4": {"options": OPEN_GOP},
    "open-gop.ts": {"options": OPEN_GOP},
    "intra-refresh.mp4": {"options": INTRA_REFRESH},
    "intra-refresh-b-frames.ts": {"options": INTRA_REFRESH | B_FRAMES},
    "one-key-frame.mp4": {"options": {"g": "1000"}},
    "rotated-90.mp4": get_rotated_options(90),
    "rotated-180.mp4": get_rotated_options(180),
    "rotated-270.mp4": get_rotated_options(270),
    "mirrored.mp4": get_rotated_options(0, is_mirrored=True),
    "mirrored-rotated-90.mp4": get_rotated_options(90, is_mirrored=True),
    "wide-pixels.mp4": {
        "render": lambda time_s: cv2.resize(render_short_frame(time_s), (480, 360)),
        "configure": set_wide_pixels,
    },
    "full-range.mp4": {"full_range": True},
    "odd-size.mkv": {"render": render_at((641, 359)), "pixel_format": "yuv444p"},
    "portrait.mp4": {"render": render_at((640, 1136))},
    "4k.mp4": {"render": render_at((3840, 2160)), "rate": 8},
    "audio.mkv": {"configure": add_audio_track},
    "data-track.mov": {"configure": add_timecode_track},
    "still-image-track.mkv": {"configure": add_still_image_track},
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_gives_the_expected_signs(scan_paths, tmp_path, name):
    write_short_clip(tmp_path / "card" / name, **VARIANTS[name])

    assert_expected_signs(scan_paths(tmp_path / "card"), 3840 if name == "4k.mp4" else 640)


def test_tags_need_not_be_utf8(scan_paths, tmp_path):
    def set_title(container, stream):
        container.metadata["title"] = "QQQQ"

    path = write_short_clip(tmp_path / "tag.mp4", configure=set_title)
    path.write_bytes(path.read_bytes().replace(b"QQQQ", b"\xff\xfe\xe4\xf6"))

    assert_expected_signs(scan_paths(path))


def test_every_frame_gives_the_expected_signs(scan_paths, tmp_path):
    assert_expected_signs(scan_paths(write_short_clip(tmp_path / "clip.mp4"), every_frame=True))


@pytest.mark.parametrize("rotation_deg", [90, 180, 270])
def test_requested_rotation_is_clockwise(scan_paths, tmp_path, rotation_deg):
    def render(time_s):
        return np.rot90(render_short_frame(time_s), rotation_deg // 90)

    path = write_short_clip(tmp_path / "clip.mp4", render)

    assert_expected_signs(scan_paths(path, rotation_deg=rotation_deg))


@pytest.mark.parametrize("padding", [b"\0", b"\xff"])
@pytest.mark.parametrize("name", ["clip.ts", "clip.m2ts"])
def test_preallocated_transport_stream_is_complete(scan_paths, tmp_path, name, padding):
    path = write_short_clip(tmp_path / name)
    path.write_bytes(path.read_bytes().ljust(4 * 2**20, padding))

    assert_expected_signs(scan_paths(path))


@pytest.mark.parametrize("options", [{}, B_FRAMES])
def test_edit_list_sets_the_start(scan_paths, tmp_path, options):
    def shift_timestamps(packet):
        packet.pts -= round(0.6 / packet.time_base)
        packet.dts -= round(0.6 / packet.time_base)
        return packet

    source_path = write_short_clip(
        tmp_path / "source.mp4",
        lambda time_s: render_short_frame(time_s - 0.6),
        duration_s=SHORT_DURATION_S + 0.6,
        options=options,
    )

    assert_expected_signs(
        scan_paths(remux_video(source_path, tmp_path / "a.mp4", shift_timestamps))
    )


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts"])
def test_largest_video_track_is_scanned(scan_paths, tmp_path, name):
    preview_path = write_short_clip(tmp_path / "preview.mp4", lambda _: render_background(320, 180))
    main_path = write_short_clip(tmp_path / "main.mp4")
    with (
        av.open(preview_path) as preview,
        av.open(main_path) as main,
        av.open(tmp_path / name, "w") as output,
    ):
        streams = [output.add_stream_from_template(item.streams[0]) for item in (preview, main)]
        for packets in zip(preview.demux(), main.demux(), strict=True):
            for packet, stream in zip(packets, streams, strict=True):
                if packet.size:
                    packet.stream = stream
                    output.mux(packet)

    assert_expected_signs(scan_paths(tmp_path / name))


@pytest.mark.parametrize("suffix", [".ts", ".h264"])
@pytest.mark.parametrize(
    "sizes", [((160, 90), (640, 360)), ((1280, 720), (640, 360))], ids=["larger", "smaller"]
)
def test_resolution_can_change(scan_paths, tmp_path, sizes, suffix):
    first_size, second_size = sizes
    first_path = write_short_clip(
        tmp_path / f"first{suffix}", lambda _: render_background(*first_size), duration_s=1
    )
    second_path = write_short_clip(tmp_path / f"second{suffix}", render_at(second_size))
    path = tmp_path / f"joined{suffix}"
    path.write_bytes(first_path.read_bytes() + second_path.read_bytes())

    result = scan_paths(path)

    assert get_slugs(result) == EXPECTED_SLUGS[:2]
    assert [sign.last_s for sign in result.signs] == pytest.approx([2.2, 3.7], abs=0.15)
    assert result.signs[0].box.center[0] / first_size[0] == pytest.approx(0.82, abs=0.07)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts", "clip.mkv"])
@pytest.mark.parametrize("frame_rate", [1, 2])
def test_low_frame_rate_keeps_its_times(scan_paths, tmp_path, frame_rate, name):
    slowdown = 15 / frame_rate
    path = write_short_clip(
        tmp_path / name,
        lambda time_s: render_short_frame(time_s / slowdown),
        duration_s=SHORT_DURATION_S * slowdown,
        rate=frame_rate,
        options=B_FRAMES | {"g": "15"},
    )

    result = scan_paths(path)

    assert get_slugs(result) == EXPECTED_SLUGS[:2]
    assert [sign.last_s * frame_rate for sign in result.signs] == pytest.approx([19, 42], abs=1)
    assert not any(recording.gaps for recording in result.recordings.values())


@pytest.mark.parametrize("frame_rate", [1, 2])
def test_signs_passed_in_a_few_frames_are_found_once(scan_paths, tmp_path, frame_rate):
    path = write_short_clip(tmp_path / "clip.mp4", render_road_frame, duration_s=8, rate=frame_rate)

    result = scan_paths(path)

    assert (result.errors, get_slugs(result)) == ([], EXPECTED_SLUGS)
