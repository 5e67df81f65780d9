"""Reads a photo's capture time, position and camera from its EXIF data."""

import hashlib
import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from PIL.ExifTags import GPS, IFD, Base

from dashcam.imaging.image_io import open_image
from dashcam.media.fingerprint import SAMPLE_BYTES

_TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)
_PARSE_ERRORS = (KeyError, TypeError, ValueError, OverflowError)


class Photo(NamedTuple):
    path: Path
    content_hash: bytes
    """Of the file's size and its start, which includes the EXIF data."""
    size: tuple[int, int]
    """The displayed width and height."""
    camera: str
    """Make, model and serial number."""
    camera_time: datetime | None
    """It has a time zone only if the camera recorded one."""
    gps_time: datetime | None
    position: tuple[float, float] | None
    """Latitude and longitude."""


def _get_text(tags: Mapping[int, Any], tag: int) -> str:
    return str(tags.get(tag, "")).strip("\0 ")


def _parse_camera_time(tags: Mapping[int, Any]) -> datetime | None:
    text = _get_text(tags, Base.DateTimeOriginal).replace(":", "-", 2)
    fraction = _get_text(tags, Base.SubsecTimeOriginal) or "0"
    offset = _get_text(tags, Base.OffsetTimeOriginal).strip(": ")
    with suppress(ValueError):
        return datetime.fromisoformat(f"{text}.{fraction}{offset}")
    return None


def _parse_gps_time(tags: Mapping[int, Any]) -> datetime | None:
    with suppress(*_PARSE_ERRORS):
        day = datetime.strptime(_get_text(tags, GPS.GPSDateStamp), "%Y:%m:%d").replace(tzinfo=UTC)
        hours, minutes, seconds = map(float, tags[GPS.GPSTimeStamp])
        return day + timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return None


def _parse_coordinate(tags: Mapping[int, Any], tag: int, reference_tag: int) -> float:
    degrees, minutes, seconds = map(float, tags[tag])
    sign = {"N": 1, "E": 1, "S": -1, "W": -1}[_get_text(tags, reference_tag).upper()]
    return sign * (degrees + minutes / 60 + seconds / 3600)


def _parse_position(tags: Mapping[int, Any]) -> tuple[float, float] | None:
    """A receiver without a fix writes the status V, zeros, or rationals of 0/0."""
    with suppress(*_PARSE_ERRORS):
        lat = _parse_coordinate(tags, GPS.GPSLatitude, GPS.GPSLatitudeRef)
        lon = _parse_coordinate(tags, GPS.GPSLongitude, GPS.GPSLongitudeRef)
        is_valid = abs(lat) <= 90 and abs(lon) <= 180 and math.hypot(lat, lon) > 0
        if is_valid and _get_text(tags, GPS.GPSStatus) != "V":
            return lat, lon
    return None


def read_photo_metadata(path: Path) -> Photo:
    """Raises `InputError` if `path` is not a readable image."""
    with open_image(path) as image:
        with path.open("rb") as file:
            key = file.read(SAMPLE_BYTES) + str(path.stat().st_size).encode()
        exif = image.getexif()
        width, height = image.size
        details, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)
    if exif.get(Base.Orientation) in _TRANSPOSING_ORIENTATIONS:
        width, height = height, width
    camera = [_get_text(exif, Base.Make), _get_text(exif, Base.Model)]
    return Photo(
        path=path,
        content_hash=hashlib.blake2b(key, digest_size=12).digest(),
        size=(width, height),
        camera=" ".join([*camera, _get_text(details, Base.BodySerialNumber)]),
        camera_time=_parse_camera_time(details),
        gps_time=_parse_gps_time(gps),
        position=_parse_position(gps),
    )
