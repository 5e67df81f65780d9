"""Atomic file writes."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TEMPORARY_PREFIX = ".tmp-"


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` on success, so no reader sees a partial file."""
    name = f"{TEMPORARY_PREFIX}{os.getpid()}-{threading.get_ident()}{path.suffix}"
    temporary_path = path.with_name(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
