"""The sequence of signs that the Python interface returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, overload

from dashcam.core.sign import Sign
from dashcam.errors import InputError
from dashcam.export.records import Record, serialize_sign

if TYPE_CHECKING:
    from dashcam.media.discovery import SkippedFile


def resolve_image_paths(sign: Sign, run_directory: Path | None) -> Sign:
    """Return `sign` with absolute image paths, or with none if there is no run directory."""
    crop, context = (
        str(run_directory / name) if run_directory and name else None
        for name in (sign.crop, sign.context)
    )
    return replace(sign, crop=crop, context=context)


class ScannedSigns(Sequence[Sign]):
    """The signs of one scan, in the order in which they were passed.

    If an input could not be read, iteration raises `InputError` after the last sign. Indexing,
    `signs` and `to_records` give the signs without raising.

    Attributes:
        signs: The signs, as a list.
        errors: An `InputError` for each input that could not be read completely.
        skipped_files: The `path` and `reason` of each file that was not scanned.
        location_status: By sign id, how its position was established or why it has none.
    """

    def __init__(
        self,
        signs: list[Sign],
        errors: list[InputError],
        skipped_files: list[SkippedFile],
        location_status: Mapping[str, str],
    ) -> None:
        self.signs = signs
        self.errors = errors
        self.skipped_files = skipped_files
        self.location_status = location_status

    @overload
    def __getitem__(self, index: int) -> Sign: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sign]: ...
    def __getitem__(self, index: int | slice) -> Sign | list[Sign]:
        return self.signs[index]

    def __len__(self) -> int:
        return len(self.signs)

    def __iter__(self) -> Iterator[Sign]:
        yield from self.signs
        self.raise_for_errors()

    def __repr__(self) -> str:
        return f"<ScannedSigns: {len(self.signs)} signs, {len(self.errors)} errors>"

    def raise_for_errors(self) -> None:
        """Raise one `InputError` that lists all `errors`, if there are any."""
        if self.errors:
            raise InputError("\n".join(map(str, self.errors)))

    def to_records(self) -> list[Record]:
        """Return each sign's documented fields as JSON-compatible values."""
        return [serialize_sign(sign) for sign in self.signs]
