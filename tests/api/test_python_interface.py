import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import cv2
import pandas as pd
import pytest
from helpers.exports import read_records
from helpers.media import EXPECTED_SLUGS, render_close_up, write_gpx

import dashcam

DOCS_PATH = Path(__file__).parents[2] / "docs/python.md"


def run_script(directory, source):
    (directory / "script.py").write_text(source)
    command = [sys.executable, "-W", "error::DeprecationWarning", "script.py"]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=180)


def test_scan_runs_from_an_unguarded_script(clip_path, tmp_path):
    shutil.copy(clip_path, tmp_path / "drive.mp4")
    source = "import dashcam\nprint('once')\nfor s in dashcam.scan('drive.mp4'): print(s.sign)"
    process = run_script(tmp_path, source)
    assert (process.stdout.split(), process.stderr) == (["once", *EXPECTED_SLUGS], "")


def test_documented_examples_run(clip_path, tmp_path):
    (tmp_path / "card").mkdir()
    shutil.copy(clip_path, tmp_path / "drive.mp4")
    shutil.copy(clip_path, tmp_path / "card/20260314_174200.mp4")
    write_gpx(tmp_path / "phone.gpx", datetime(2026, 3, 14, 16, 42, tzinfo=UTC), range(-9, 19))
    cv2.imwrite(tmp_path / "street.jpg", render_close_up("stop"))
    cv2.imwrite(tmp_path / "crop.png", render_close_up("yield")[140:340, 220:420])
    examples = re.findall(r"```python\n(.*?)```", DOCS_PATH.read_text(), re.DOTALL)

    process = run_script(tmp_path, "\n".join(examples))

    assert process.returncode == 0, process.stderr
    assert len(examples) >= 6
    assert "Speed limit 50" in process.stdout


def test_scan_is_eager_and_an_unreadable_clip_leaves_the_other_signs(
    clip_path, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    fractions = []

    signs = dashcam.scan(
        [clip_path, "~/missing.mp4"], "~/run", config={"country": "US"}, progress=fractions.append
    )

    records = read_records(tmp_path / "run")
    assert (len(signs), signs[0].unit, fractions[-1]) == (len(records), "mph", 1)
    assert "GPS" in signs.location_status[signs[0].id]
    assert cv2.imread(signs[0].crop).shape[2] == 3
    assert set(records[0]) <= set(pd.DataFrame(signs.signs).columns)
    iterated = []
    with pytest.raises(dashcam.InputError, match=r"missing\.mp4"):
        iterated.extend(sign.sign for sign in signs)
    assert iterated == EXPECTED_SLUGS


def test_scan_raises_at_once_if_nothing_is_readable(tmp_path):
    with pytest.raises(dashcam.InputError, match=r"missing\.mp4"):
        dashcam.scan(tmp_path / "missing.mp4", workers=1)


def test_recognizer_is_shared_between_threads_and_gives_integer_boxes():
    recognizer = dashcam.Recognizer()
    images = [render_close_up(slug) for slug in ("stop", "yield", "no_entry")] * 8

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(recognizer.detect, images))

    assert results == [recognizer.detect(image) for image in images]
    x1, y1, x2, y2 = results[0][0].box
    assert images[0][y1:y2, x1:x2].shape[0] == pytest.approx(160, abs=30)


def test_dir_lists_the_public_names():
    assert {"scan", "open_run", "Recognizer", "SignTracker"} <= set(dir(dashcam))
    assert all(getattr(dashcam, name) for name in dir(dashcam))
