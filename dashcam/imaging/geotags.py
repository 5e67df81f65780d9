"""Writes EXIF time and position into a JPEG, without re-encoding it."""

from datetime import UTC, datetime

from PIL.ExifTags import GPS, IFD, Base
from PIL.Image import Exif

_JFIF_MARKER, _EXIF_MARKER = b"\xff\xe0", b"\xff\xe1"
_MARKER_SIZE = _LENGTH_SIZE = 2
_MICROSECONDS_PER_DEGREE = 3600 * 10**6


def _skip_segment(jpeg: bytes, offset: int, marker: bytes) -> int:
    """Return the offset after the segment at `offset` if it has `marker`, otherwise `offset`."""
    if not jpeg.startswith(marker, offset):
        return offset
    length_offset = offset + _MARKER_SIZE
    return length_offset + int.from_bytes(jpeg[length_offset : length_offset + _LENGTH_SIZE])


def replace_exif(jpeg: bytes, exif: bytes) -> bytes:
    """Return `jpeg`, written by `encode_jpeg`, with `exif` from `build_exif`, or without any."""
    start = _skip_segment(jpeg, _MARKER_SIZE, _JFIF_MARKER)
    end = _skip_segment(jpeg, start, _EXIF_MARKER)
    header = _EXIF_MARKER + (_LENGTH_SIZE + len(exif)).to_bytes(_LENGTH_SIZE) if exif else b""
    return jpeg[:start] + header + exif + jpeg[end:]


def _to_sexagesimal(angle_deg: float) -> tuple[int, int, float]:
    minutes, microseconds = divmod(round(abs(angle_deg) * _MICROSECONDS_PER_DEGREE), 60 * 10**6)
    return *divmod(minutes, 60), microseconds / 10**6


def build_exif(
    time: datetime | None, lat: float | None, lon: float | None, view_deg: float | None
) -> bytes:
    """Return the EXIF data of the values that are known. It is empty if none is."""
    exif = Exif()
    gps: dict[int, object] = {}
    if time:
        fields: dict[int, str] = {
            Base.DateTimeOriginal: f"{time:%Y:%m:%d %H:%M:%S}",
            Base.SubsecTimeOriginal: f"{time.microsecond // 1000:03}",
        }
        if time.tzinfo:
            fields[Base.OffsetTimeOriginal] = f"{time:%:z}"
        exif[IFD.Exif] = fields
    if lat is not None and lon is not None:
        gps = {
            GPS.GPSVersionID: b"\x02\x03\x00\x00",
            GPS.GPSLatitudeRef: "N" if lat >= 0 else "S",
            GPS.GPSLatitude: _to_sexagesimal(lat),
            GPS.GPSLongitudeRef: "E" if lon >= 0 else "W",
            GPS.GPSLongitude: _to_sexagesimal(lon),
        }
        if view_deg is not None:
            gps |= {GPS.GPSImgDirectionRef: "T", GPS.GPSImgDirection: round(view_deg, 1) % 360}
        if time and time.tzinfo:
            utc = time.astimezone(UTC)
            gps[GPS.GPSDateStamp] = f"{utc:%Y:%m:%d}"
            gps[GPS.GPSTimeStamp] = utc.hour, utc.minute, utc.second
        exif[IFD.GPSInfo] = gps
    return exif.tobytes() if exif else b""
