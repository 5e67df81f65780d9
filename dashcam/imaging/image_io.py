"""Decodes image files and encodes JPEG."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageFile
from PIL import ImageOps, UnidentifiedImageError

from dashcam.core.geometry import Array, Image
from dashcam.errors import InputError
from dashcam.imaging.frame import MAX_PIXELS

type ImageFile = str | os.PathLike[str] | bytes
type ImageSource = Image | PIL.Image.Image | str | os.PathLike[str]

HEIF_SUFFIXES = (".heic", ".heif")
_SIZE_MESSAGE = f"larger than the limit of {MAX_PIXELS // 2**20} megapixels"


@contextmanager
def open_image(source: ImageFile, name: str = "") -> Iterator[PIL.ImageFile.ImageFile]:
    """Open a path or a file's content with Pillow, and raise its errors as `InputError`.

    `name` is the file name of a `source` given as bytes.
    """
    name = name or str(source)
    if name.lower().endswith(HEIF_SUFFIXES):
        from pillow_heif import register_heif_opener

        register_heif_opener()
    file = io.BytesIO(source) if isinstance(source, bytes) else Path(source).expanduser()
    try:
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(file) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(f"{name}: {_SIZE_MESSAGE}")
            yield image
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"{name}: {_SIZE_MESSAGE}") from error
    except UnidentifiedImageError as error:
        byte_count = file.stat().st_size if isinstance(file, Path) else len(file.getvalue())
        cause = "not a photo in a known format" if byte_count else "the file is empty"
        raise InputError(f"{name}: {cause}") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        cause = getattr(error, "strerror", None) or f"damaged photo ({error})"
        raise InputError(f"{name}: {cause}") from error


def read_image(source: ImageFile, name: str = "") -> Image:
    """Return the image as 8-bit BGR with its EXIF orientation applied. Raises `InputError`."""
    with open_image(source, name) as image:
        if not (_is_opencv_compatible(image) and image.fp):
            return _convert_pillow_image(image)
        image.fp.seek(0)
        pixels = cv2.imdecode(np.frombuffer(image.fp.read(), np.uint8), cv2.IMREAD_COLOR)
        if pixels is None:
            raise InputError(f"{name or str(source)}: damaged photo")
        return pixels


def load_image(source: ImageSource) -> Image:
    """Return a path, a Pillow image or an OpenCV array as 8-bit BGR. Raises `InputError`."""
    if isinstance(source, str | os.PathLike):
        return read_image(source)
    if isinstance(source, PIL.Image.Image):
        return _convert_pillow_image(source)
    return convert_to_bgr(source)


def _is_opencv_compatible(image: PIL.Image.Image) -> bool:
    """OpenCV decodes twice as fast, but ignores transparency, and orientation except in JPEG."""
    has_metadata = not image.info.keys().isdisjoint(("exif", "icc_profile", "transparency"))
    is_plain = image.format in ("PNG", "WEBP", "PPM") and not has_metadata
    return image.mode == "RGB" and (is_plain or image.format == "JPEG")


def _convert_pillow_image(image: PIL.Image.Image) -> Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        return convert_to_bgr(np.asarray(image).astype(np.uint16))
    if image.has_transparency_data:
        return convert_to_bgr(cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA))
    return cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR)


def convert_to_bgr(pixels: Array) -> Image:
    """Convert gray, BGR or BGRA of 8 or 16 bits. Transparent pixels are composited on white."""
    image = np.atleast_3d(pixels)
    is_valid_shape = np.ndim(pixels) in (2, 3) and image.size and image.shape[2] in (1, 3, 4)
    if not is_valid_shape or image.dtype not in (np.uint8, np.uint16):
        raise InputError(
            "expected a gray, BGR or BGRA array of uint8 or uint16, "
            f"not {image.dtype} of shape {np.shape(pixels)}"
        )
    if image.dtype == np.uint16:
        image = (image >> 8).astype(np.uint8)
    if image.shape[2] == 4:
        inverted = (255 - image[..., :3]).astype(np.uint16)
        return np.asarray(255 - inverted * image[..., 3:] // 255, np.uint8)
    return np.ascontiguousarray(image if image.shape[2] == 3 else np.repeat(image, 3, axis=2))


def encode_jpeg(image: Image, quality: int = 92) -> bytes:
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()
