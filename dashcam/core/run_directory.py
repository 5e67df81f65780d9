"""The names of files in a run directory."""

from pathlib import Path

from dashcam.core.recording import Recording
from dashcam.core.text import sanitize_text

DATABASE_NAME = "run.sqlite"
VIDEO_DIRECTORY = "video"


def get_video_name(recording: Recording) -> str:
    """The name includes part of the id, since clips in different directories may share a name."""
    stem = sanitize_text(Path(recording.source).stem[:60]).replace("?", "_")
    return f"{VIDEO_DIRECTORY}/{stem}-{recording.id[:6]}.mp4"


def is_run_directory(directory: Path) -> bool:
    return (directory / DATABASE_NAME).is_file()
