"""`detect` and `classify` against loading the same files, and start-up times."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2

from benchmarks.inputs import CROP_COUNT, Inputs
from benchmarks.measure import DASHCAM_COMMAND, Row, measure_interleaved, run_command
from dashcam.imaging.frame import enable_buffer_reuse
from dashcam.recognition.preprocessing import (
    CLAHE_CLIP_LIMIT,
    CLAHE_TILE_COUNT,
    CROP_SIZE_PX,
    apply_clahe,
)

CLAHE_CROP_COUNT = 500
START_UP_ROUND_FACTOR = 3


def _load_images(directory: Path) -> None:
    enable_buffer_reuse()  # Page faults would otherwise take half of the time, in some runs.
    for path in directory.iterdir():
        cv2.imread(path)


def measure_image_commands(inputs: Inputs, round_count: int) -> Iterator[Row]:
    cases = [
        ("detect", inputs.get_photo_directory(100, "jpg"), "100 JPEG photos", "0.5"),
        ("detect", inputs.get_photo_directory(600, "jpg"), "600 JPEG photos", "0.5"),
        ("detect", inputs.get_photo_directory(100, "webp"), "100 WebP photos", "0.5"),
        ("detect", inputs.real_photo_directory, "`--photos`", "0.5"),
        ("classify", inputs.get_crop_directory(), f"{CROP_COUNT:,} PNG crops", "0.35"),
        ("classify", inputs.real_crop_directory, "`--crops`", "0.35"),
    ]
    for command, directory, description, target in cases:
        if directory is None:
            continue
        load_s, command_s = measure_interleaved(
            round_count,
            partial(_load_images, directory),
            partial(run_command, *DASHCAM_COMMAND, command, directory, "--json"),
        )
        result = f"{load_s / command_s:.2f} of loading ({command_s:.1f} s)"
        yield Row(f"`{command}`, {description}", result, target)
    photo_path = inputs.get_photo_directory(100, "jpg") / "0.jpg"
    import_s, help_s, detect_s = measure_interleaved(
        START_UP_ROUND_FACTOR * round_count,
        partial(run_command, sys.executable, "-c", "import numpy"),
        partial(run_command, *DASHCAM_COMMAND, "--help"),
        partial(run_command, *DASHCAM_COMMAND, "detect", photo_path),
    )
    yield Row("`--help`", f"{help_s / import_s:.1f}x importing NumPy", "at most 3x")
    result = f"{detect_s / import_s:.1f}x importing NumPy ({detect_s:.2f} s)"
    yield Row("`detect`, one photo", result, "at most 6x")


def measure_clahe(inputs: Inputs, round_count: int) -> Iterator[Row]:
    from skimage.exposure import equalize_adapthist

    paths = sorted(inputs.get_crop_directory().iterdir())[:CLAHE_CROP_COUNT]
    images = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in paths)
    crops = [
        cv2.resize(image, (CROP_SIZE_PX, CROP_SIZE_PX)) for image in images if image is not None
    ]
    tile_size_px = CROP_SIZE_PX // CLAHE_TILE_COUNT
    scikit_image_s, dashcam_s = measure_interleaved(
        round_count,
        lambda: [equalize_adapthist(crop, tile_size_px, CLAHE_CLIP_LIMIT / 256) for crop in crops],
        lambda: [apply_clahe(crop) for crop in crops],
    )
    yield Row("CLAHE on a crop", f"{scikit_image_s / dashcam_s:.0f}x scikit-image's speed", "10x")
