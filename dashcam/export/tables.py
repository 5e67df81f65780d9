"""CSV rows and JSON lines."""

import csv
import io
import json
from collections.abc import Iterable, Sequence

from dashcam.core.speed_limit import SpeedLimitInterval
from dashcam.core.trip import Trip
from dashcam.export.records import EntryRecord, Record, SignRecord

BOX_COLUMNS = ("x1", "y1", "x2", "y2")
SIGN_COLUMNS = tuple(
    column
    for field in SignRecord.model_fields
    for column in (BOX_COLUMNS if field == "box" else [field])
)
ENTRY_COLUMNS = tuple(EntryRecord.model_fields)
LIMIT_COLUMNS = (
    *("trip", "start_s", "end_s", "time", "limit_kmh", "reason", "sign_id", "crop"),
    *("value", "unit"),
)
_FORMULA_PREFIXES = ("=", "+", "-", "@")


def format_json_line(record: Record) -> bytes:
    return f"{json.dumps(record)}\n".encode()


def _escape_cell(value: object) -> object:
    """A spreadsheet would evaluate text that starts like a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_PREFIXES)
    return f"'{value}" if is_formula else value


def format_csv_row(cells: Iterable[object]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerow(map(_escape_cell, cells))
    return buffer.getvalue().encode(errors="replace")


def format_csv_record(record: Record, columns: Sequence[str]) -> bytes:
    """Return the `columns` of `record` as a row. A `box` provides the `BOX_COLUMNS`."""
    flat_record = record | dict(zip(BOX_COLUMNS, record.get("box", ()), strict=False))
    return format_csv_row(flat_record[column] for column in columns)


def serialize_limit_interval(interval: SpeedLimitInterval, trip: Trip, crop: str | None) -> Record:
    time = trip.get_timestamp(interval.start_s).time
    return {
        "trip": trip.number,
        "start_s": round(interval.start_s, 2),
        "end_s": round(interval.end_s, 2),
        "time": time and time.isoformat(timespec="seconds"),
        "limit_kmh": interval.limit_kmh,
        "reason": interval.reason.value,
        "sign_id": interval.sign_id,
        "crop": crop,
        "value": interval.value,
        "unit": interval.unit,
    }
