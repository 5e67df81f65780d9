"""The runtime's preprocessing, and the alternatives that a recipe can compare it with."""

import cv2
import numpy as np

from dashcam.core.geometry import Image
from dashcam.imaging.transforms import resize
from dashcam.recognition.preprocessing import (
    PREPROCESSING_ID,
    apply_clahe,
    normalize_exposure,
    preprocess_crop,
)
from training.recipe import Preprocess

CHANNEL_COUNTS = {"colour_and_grey": 4, "colour": 3, "grey": 1}


def get_preprocessing_id(settings: Preprocess) -> str:
    """Return the identifier that a model's label file records for the runtime to check."""
    if settings == Preprocess():
        return PREPROCESSING_ID
    return "-".join(map(str, settings.model_dump().values()))


def preprocess_sample(crop: Image, settings: Preprocess, contrast_factor: float = 1) -> Image:
    """`contrast_factor` multiplies the bin count or clip limit of CLAHE."""
    if (settings.channels, settings.contrast) == ("colour_and_grey", "opencv"):
        return preprocess_crop(crop, settings.clip_limit * contrast_factor, settings.size)
    color = resize(crop, settings.size, settings.size)
    if settings.channels == "colour":
        planes = cv2.split(color)
        return np.dstack([equalize_plane(plane, settings, contrast_factor) for plane in planes])
    if settings.channels == "colour_and_grey":
        color = normalize_exposure(color)
    gray = equalize_plane(cv2.cvtColor(color, cv2.COLOR_BGR2GRAY), settings, contrast_factor)
    return gray[..., None] if settings.channels == "grey" else np.dstack([color, gray])


def equalize_plane(plane: Image, settings: Preprocess, contrast_factor: float = 1) -> Image:
    if settings.contrast == "none":
        return plane
    if settings.contrast == "opencv":
        return apply_clahe(plane, settings.clip_limit * contrast_factor)
    from skimage import exposure

    if settings.contrast == "adjust_log":
        return np.asarray(exposure.adjust_log(plane))  # type: ignore[no-untyped-call]
    bin_count = max(round(settings.bins * contrast_factor), 2)
    return np.asarray(np.rint(255 * exposure.equalize_adapthist(plane, nbins=bin_count)), np.uint8)
