"""The file names of a photo sequence."""

import os
from collections.abc import Iterable

from dashcam.storage.database import Store


def save_photo_names(store: Store, recording_id: str, names: Iterable[tuple[float, str]]) -> None:
    """`names` are pairs of a photo's time and its name in the recording's source directory."""
    rows = ((recording_id, round(time_s, 3), os.fsencode(name)) for time_s, name in names)
    store.connection.executemany("REPLACE INTO photos VALUES (?, ?, ?)", rows)
