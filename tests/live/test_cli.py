"""`dashcam live` as a process."""

import json
import os
import signal
import time

import pytest
from helpers.exports import read_csv, read_slugs
from helpers.live import get_close_up
from helpers.media import EXPECTED_SLUGS, write_clip
from helpers.processes import run_cli, start_cli
from helpers.servers import PASSWORD

LIVE = ("live", "--workers", 1)


def parse_lines(output):
    return [json.loads(line) for line in output.splitlines()]


def read_event(process, name, **expected_fields):
    """Return the next event on stdout that has this name and these field values."""
    for line in process.stdout:
        event = json.loads(line)
        if event["event"] == name and expected_fields.items() <= event.items():
            return event
    pytest.fail(f"no {name} event: {process.stderr.read()}")


def test_file_plays_in_real_time_and_signs_are_printed_before_they_are_passed(clip_path):
    start_time = time.monotonic()

    result = run_cli(*LIVE, clip_path, "--json")

    records = parse_lines(result.stdout)
    assert result.returncode == 0
    assert time.monotonic() - start_time > 7.8
    assert [(record["sign"], record["crop"], record["time"][-6:]) for record in records] == [
        (slug, None, "+00:00") for slug in EXPECTED_SLUGS
    ]
    assert records[0]["last_s"] < 1.7
    assert "event" not in records[0]


def test_standard_input(tmp_path):
    with write_clip(tmp_path / "piped.ts", duration_s=2).open("rb") as file:
        assert "Speed limit 50" in run_cli(*LIVE, "-", stdin=file).stdout


def test_swapped_signs_are_each_emitted_within_one_second(tmp_path):
    slugs = ["speed_limit_30", "speed_limit_50", "stop", "speed_limit_30"]
    path = write_clip(tmp_path / "desk.mp4", lambda time_s: get_close_up(slugs[int(time_s / 2)]))

    records = parse_lines(run_cli(*LIVE, path, "--json").stdout)

    assert [record["sign"] for record in records] == slugs
    assert all(0 <= record["last_s"] - 2 * index < 1 for index, record in enumerate(records))


def test_sigterm_stops_cleanly_and_no_password_is_kept(camera_server, output_directory):
    url = camera_server.get_url("mjpeg")
    with start_cli(*LIVE, url, "--json", "--out", output_directory) as process:
        line = process.stdout.readline()
        camera_server.mode = "stall"
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
        output = line + process.stderr.read()

    assert (output_directory / json.loads(line)["crop"]).exists()
    assert read_slugs(output_directory) == ["stop"]
    assert PASSWORD not in output
    assert not any(PASSWORD.encode() in path.read_bytes() for path in output_directory.rglob("*.*"))


def test_sigterm_during_blocked_read_exits_with_zero(camera_server):
    with start_cli(*LIVE, camera_server.get_url("mjpeg"), "--events") as process:
        read_event(process, "sign")
        camera_server.mode = "stall"
        read_event(process, "health", state="stalled")

        process.send_signal(signal.SIGTERM)

        read_event(process, "health", state="stopped")
        assert process.wait(60) == 0


def test_sighup_to_process_group_leaves_complete_exports(camera_server, output_directory):
    camera_server.slug = "speed_limit_50"
    arguments = camera_server.get_url("mjpeg"), "--events", "--out", output_directory
    with start_cli(*LIVE, *arguments, start_new_session=True) as process:
        limit = read_event(process, "limit", limit_kmh=50)

        os.killpg(process.pid, signal.SIGHUP)

        assert process.wait(60) == 0
        assert process.stderr.read() == ""
    last_row = read_csv(output_directory / "limits.csv")[-1]
    assert (last_row["limit_kmh"], last_row["sign_id"]) == ("50", limit["sign_id"])


def test_stalled_standard_input_exits_with_error(tmp_path):
    config_path = tmp_path / "config.yaml"
    config_path.write_text("live:\n  timeout_s: 1\n")
    content = write_clip(tmp_path / "piped.h264", duration_s=0.4).read_bytes()
    read_descriptor, write_descriptor = os.pipe()

    with os.fdopen(read_descriptor, "rb") as reader, os.fdopen(write_descriptor, "wb", 0) as writer:
        writer.write(content[:60_000])
        result = run_cli(*LIVE, "-", "--config", config_path, stdin=reader)

    assert result.returncode == 1
    assert "standard input: no frame within 1 s" in result.stderr


def test_missing_camera_names_remedy():
    result = run_cli(*LIVE, "/dev/video987")

    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "plug the camera in" in result.stderr


@pytest.mark.parametrize("leading_arguments", [(), ("missing.mp4",)])
def test_mistyped_or_misplaced_url_does_not_print_password(leading_arguments):
    result = run_cli(*LIVE, *leading_arguments, f"admin:{PASSWORD}@host/main")

    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert PASSWORD not in result.stderr
