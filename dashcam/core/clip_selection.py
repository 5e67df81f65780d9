"""The values of `--also`."""

from enum import StrEnum


class OptionalClips(StrEnum):
    """The channels and recording modes that a scan skips by default."""

    REAR = "rear"
    CABIN = "cabin"
    SIDE = "side"
    TELEPHOTO = "telephoto"
    PARKING = "parking"
    LOW_RESOLUTION = "low-resolution"
