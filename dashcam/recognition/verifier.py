"""The second detection stage: scores a proposal at full resolution and refines its box."""

import math
from pathlib import Path

from dashcam.core.geometry import Box, Image
from dashcam.imaging.frame import Frame
from dashcam.imaging.transforms import resize
from dashcam.recognition.preprocessing import normalize_exposure
from dashcam.recognition.proposer import Proposal
from dashcam.recognition.runtime import LiteRtModel

WINDOW_SIZE_PX = 64


def extract_window(frame: Frame, box: Box) -> tuple[Image, Box]:
    """Return the model input and its square in `frame`.

    The square is twice the size of `box`, so it contains a sign that `box` covers only in part.
    """
    side = 2 * box.size
    window = Box(*Box.from_center(*box.center, side, side).to_pixels())
    pixels = resize(frame.crop(window, WINDOW_SIZE_PX), WINDOW_SIZE_PX, WINDOW_SIZE_PX)
    return normalize_exposure(pixels), window


def encode_box(box: Box, window: Box) -> tuple[float, float, float, float]:
    """Return the regression target: center offset and log sides, in units of half the window."""
    unit = window.size / 2
    x_offset = (box.center[0] - window.center[0]) / unit
    y_offset = (box.center[1] - window.center[1]) / unit
    return x_offset, y_offset, math.log(box.width / unit), math.log(box.height / unit)


def decode_box(regression: list[float], window: Box) -> Box:
    """Invert `encode_box`."""
    x_offset, y_offset, log_width, log_height = regression
    unit = window.size / 2
    center_x, center_y = window.center
    x, y = center_x + x_offset * unit, center_y + y_offset * unit
    return Box.from_center(x, y, unit * math.exp(log_width), unit * math.exp(log_height))


class ProposalVerifier:
    def __init__(self, path: Path) -> None:
        self._model = LiteRtModel(path, (1, WINDOW_SIZE_PX, WINDOW_SIZE_PX, 3))

    def verify(self, frame: Frame, box: Box) -> Proposal:
        """Return the objectness of `box` and its refined position."""
        pixels, window = extract_window(frame, box)
        (logit,), regression = (output.tolist() for output in self._model.predict(pixels))
        return Proposal(1 / (1 + math.exp(-logit)), decode_box(regression, window))
