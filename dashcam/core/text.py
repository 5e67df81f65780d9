"""Text formatting shared by the terminal, the dashboard and the exports."""

import re
from pathlib import Path


def sanitize_text(value: object) -> str:
    """Return `value` as text, with `?` for each control code or undecodable file-name byte."""
    return "".join(character if character.isprintable() else "?" for character in str(value))


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def format_position(time_s: float) -> str:
    """Format a position in a recording as minutes and seconds, such as `1:07.5`."""
    minutes, tenths = divmod(round(time_s * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def format_age(age_s: float) -> str:
    return f"{int(age_s)} s ago" if age_s < 90 else f"{round(age_s / 60)} min ago"


def get_natural_sort_key(path: Path | str) -> list[tuple[str, int]]:
    """Return a key that sorts clip9 before clip10."""
    parts = re.findall(r"([^0-9]*)([0-9]*)", str(path).casefold())
    return [(text, int(digits or -1)) for text, digits in parts]
