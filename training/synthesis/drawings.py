"""Reads the sign drawings and groups them by kind."""

from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import yaml

from dashcam.core.geometry import Image
from training.datasets.german import GTSRB_TARGETS
from training.datasets.labeled_images import IMAGE_SUFFIXES, iter_labeled_files, load_image
from training.datasets.targets import Target
from training.synthesis.canvas import CANVAS_PX

MAX_ASPECT = 4.5
"""Longer boards are too thin to classify."""
_MIN_WHITE_LEVEL = 215
_CORRECTED_KINDS = {
    "fi/A22.4": "merge_right",
    "fi/A22.4_2": "merge_left",
    "official_no/761": "motorway",
    "official_no/767": "parking",
}
"""By source and file stem, the templates whose labels.csv names another kind."""


class DrawingFile(NamedTuple):
    path: Path
    target: Target


def find_drawings(data_directory: Path) -> dict[str, list[DrawingFile]]:
    """List the labelled files of `drawings/` and `templates/` by kind."""
    files_by_kind = defaultdict(list)
    for path, target in (
        *_iter_named_drawings(data_directory / "drawings"),
        *iter_labeled_files(data_directory / "templates"),
    ):
        kind = _CORRECTED_KINDS.get(f"{path.parent.name}/{path.stem}", target.kind)
        files_by_kind[kind].append(DrawingFile(path, target._replace(kind=kind)))
    return dict(files_by_kind)


@cache
def _load_name_patterns() -> list[tuple[str, str]]:
    patterns = yaml.safe_load(Path(__file__).with_name("drawing_classes.yaml").read_text())
    return [(pattern, kind) for kind, line in patterns.items() for pattern in line.split()]


def _iter_named_drawings(directory: Path) -> Iterator[tuple[Path, Target]]:
    for path in sorted(directory.rglob("*")):
        if path.suffix not in {".svg", *IMAGE_SUFFIXES}:
            continue
        if path.parent.name == "gtsrb":
            yield path, GTSRB_TARGETS[int(path.stem)]
            continue
        kinds = (kind for pattern, kind in _load_name_patterns() if fnmatchcase(path.stem, pattern))
        if kind := next(kinds, None):
            yield path, Target(kind)


def load_drawing(path: Path) -> Image | None:
    """Return BGRA pixels, trimmed and scaled to `CANVAS_PX`; None beyond `MAX_ASPECT`."""
    if path.suffix == ".svg":
        import resvg_py

        png = resvg_py.svg_to_bytes(
            svg_path=str(path), width=2 * CANVAS_PX, dpi=96, skip_system_fonts=True
        )
        image = np.asarray(cv2.imdecode(np.frombuffer(bytes(png), np.uint8), cv2.IMREAD_UNCHANGED))
    else:
        image = load_image(path, cv2.IMREAD_UNCHANGED)
        if image.shape[2:] != (4,):
            image = _add_alpha(load_image(path), is_on_white=path.parts[-3] != "templates")
    x, y, width, height = cv2.boundingRect(image[..., 3] // 128)
    if max(width, height) >= MAX_ASPECT * min(width, height):
        return None
    scale = CANVAS_PX / max(width, height)
    size = (round(width * scale), round(height * scale))
    return cv2.resize(image[y : y + height, x : x + width], size, interpolation=cv2.INTER_AREA)


def _add_alpha(image: Image, is_on_white: bool) -> Image:
    if not is_on_white:
        return cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
    is_ink = (image.min(axis=2) < _MIN_WHITE_LEVEL).astype(np.uint8)
    alpha = np.zeros(image.shape[:2], np.uint8)
    cv2.fillConvexPoly(alpha, cv2.convexHull(cv2.findNonZero(is_ink)), 255, cv2.LINE_AA)
    return np.dstack([image, alpha])
