"""Missing, damaged and blank video is recorded as gaps, and a read error is never cached."""

import errno
import os

import cv2
import numpy as np
import pytest
from helpers.exports import get_slugs, read_slugs
from helpers.media import EXPECTED_SLUGS, render_road_frame, write_clip
from helpers.video import remux_video

from dashcam.imaging.frame import BgrFrame
from dashcam.imaging.visibility import is_blank_frame
from dashcam.media import video_file


def get_gaps(result):
    (recording,) = result.recordings.values()
    return recording.gaps


def add_noise_and_overlay(image):
    noise = np.random.default_rng(0).normal(0, 8, image.shape[:2])[..., None]
    image = (image + noise).clip(0, 255).astype(np.uint8)
    cv2.putText(image, "2026-03-14 17:40:00 50 km/h", (9, 350), 0, 0.7, (255, 255, 255), 2)
    return image


def render_covered_lens():
    glow = cv2.resize(np.array([[0.3, 1], [0.1, 0.5]]), (640, 360), interpolation=cv2.INTER_CUBIC)
    return add_noise_and_overlay(glow[..., None] * (20, 30, 110))


def render_unlit_road():
    image = np.zeros((360, 640, 3))
    cv2.ellipse(image, (320, 270), (130, 35), 0, 0, 360, (22, 24, 26), cv2.FILLED)
    return add_noise_and_overlay(image)


@pytest.mark.parametrize(
    ("image", "is_blank"),
    [
        (np.zeros((360, 640, 3), np.uint8), True),
        (add_noise_and_overlay(np.full((360, 640, 3), 250)), True),
        (render_covered_lens(), True),
        (render_unlit_road(), False),
        (render_road_frame(3), False),
    ],
    ids=["black", "white", "covered", "night", "day"],
)
def test_blank_frames_are_recognized(image, is_blank):
    assert is_blank_frame(BgrFrame(image)) == is_blank


def test_covered_lens_is_one_gap_and_a_flash_is_none(scan_paths, tmp_path):
    covered_image = render_covered_lens()

    def render(time_s):
        is_covered = 2 <= time_s < 3.8 or 5.95 < time_s < 6.1
        return covered_image if is_covered else render_road_frame(time_s)

    result = scan_paths(write_clip(tmp_path / "clip.mp4", render))

    assert (result.errors, get_slugs(result)) == ([], EXPECTED_SLUGS)
    assert get_gaps(result) == (pytest.approx((2, 3.8), abs=0.25),)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts"])
def test_dropped_frames_are_a_gap(scan_paths, clip_path, tmp_path, name):
    def drop_packets(packet):
        return None if 2 <= packet.pts * packet.time_base < 4 else packet

    result = scan_paths(remux_video(clip_path, tmp_path / name, drop_packets))

    assert get_slugs(result) == EXPECTED_SLUGS
    assert result.signs[-1].last_s == pytest.approx(7.7, abs=0.15)
    assert get_gaps(result) == (pytest.approx((2, 4), abs=0.01),)


def test_undecodable_start_keeps_the_time_axis(scan_paths, clip_path, tmp_path):
    def drop_key_frames(packet):
        return None if packet.is_keyframe and packet.pts * packet.time_base < 2 else packet

    result = scan_paths(remux_video(clip_path, tmp_path / "clip.mkv", drop_key_frames))

    assert result.signs[-1].last_s == pytest.approx(7.65, abs=0.15)
    assert get_gaps(result) == (pytest.approx((0, 2), abs=0.1),)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts", "clip.mkv", "clip.avi"])
def test_zeroed_sectors_are_a_gap(scan_paths, tmp_path, name):
    passes = (("stop", 1.8, 1), ("yield", 7.8, 1))
    # The noise gives every frame the same size, so that file offsets correspond to times.
    noise = np.random.default_rng(0).integers(0, 25, (480, 640, 3), np.uint8)

    def render(time_s):
        top = round(time_s * 15) * 37 % 120
        return cv2.add(render_road_frame(time_s, passes), noise[top : top + 360])

    path = write_clip(tmp_path / name, render)
    content = bytearray(path.read_bytes())
    start, end = len(content) * 33 // 80, len(content) * 45 // 80
    content[start:end] = bytes(end - start)
    path.write_bytes(content)

    result = scan_paths(path)

    assert get_slugs(result) == ["stop", "yield"]
    assert result.signs[-1].last_s == pytest.approx(7.7, abs=0.15)
    assert "partial" in str(result.errors[0])
    assert get_gaps(result) == (pytest.approx((3.3, 5), abs=0.3),)


def test_truncated_clip_has_a_gap_up_to_its_declared_end(scan_paths, clip_path, tmp_path):
    path = remux_video(clip_path, tmp_path / "clip.mp4", options={"movflags": "faststart"})
    os.truncate(path, path.stat().st_size // 2)

    result = scan_paths(path)

    (recording,) = result.recordings.values()
    assert recording.gaps == (pytest.approx((recording.duration_s, 8), abs=0.3),)


@pytest.fixture
def fail_reads(monkeypatch):
    """Return a function that makes the middle of every video file unreadable."""

    def read_bytes(file, size):
        if 0.45 < file.tell() / file.size < 0.6:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return original_read_bytes(file, size)

    original_read_bytes = video_file.VideoFileHandle.read_bytes

    def enable():
        monkeypatch.setattr(video_file, "READ_BUFFER_BYTES", 4096)
        monkeypatch.setattr(video_file.VideoFileHandle, "read_bytes", read_bytes)

    return enable


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts", "clip.mkv", "clip.avi", "clip.h264"])
def test_read_error_is_reported_and_retried(scan_paths, tmp_path, fail_reads, monkeypatch, name):
    path = write_clip(tmp_path / name)
    fail_reads()
    (error,) = scan_paths(path).errors
    monkeypatch.undo()

    result = scan_paths(path)

    assert name in str(error)
    assert os.strerror(errno.EIO) in str(error)
    assert (result.errors, get_slugs(result), get_gaps(result)) == ([], EXPECTED_SLUGS, ())


def test_read_error_keeps_an_earlier_result(scan_paths, clip_path, output_directory, fail_reads):
    scan_paths(clip_path)
    fail_reads()

    (error,) = scan_paths(clip_path, every_frame=True).errors

    assert os.strerror(errno.EIO) in str(error)
    assert read_slugs(output_directory) == EXPECTED_SLUGS
