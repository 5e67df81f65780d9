"""Reads a YAML file into a validated model, with errors that name the key and the remedy."""

import difflib
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from dashcam.errors import UsageError

MAX_FILE_BYTES = 64 * 1024
MAX_NESTING_DEPTH = 8


class Section(BaseModel):
    """A group of settings. A field's alias, if it has one, is the key in the file."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, serialize_by_alias=True
    )


class _StringLoader(yaml.BaseLoader):
    """Leaves type conversion to the model, so that `country: NO` is Norway and `010` is ten."""

    def construct_scalar(self, node: Any) -> Any:
        is_null = node.style is None and node.value in ("", "~", "null")
        return None if is_null else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Hashable, Any]:
        seen_keys = set()
        for key, _ in node.value:
            if str(key.value) in seen_keys:
                problem = f"`{key.value}` is set twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen_keys.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_mapping(path: Path) -> dict[str, Any]:
    """Return the YAML mapping in `path`, with string values. Raises `UsageError`."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES // 1024} KiB"
            raise UsageError(f"{path}: larger than the limit of {limit} for a settings file")
        _check_nesting_depth(content, path)
        values = yaml.load(content, _StringLoader)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line_number = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{path}, line {line_number}: not valid YAML: {error.problem}") from error
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: not UTF-8 text; save it with that encoding") from error
    if not isinstance(values, dict | None):
        raise UsageError(f"{path}: expected lines of `key: value`, with a space after the colon")
    return values or {}


def _check_nesting_depth(content: bytes, path: Path) -> None:
    depth = 0
    for event in yaml.parse(content, _StringLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING_DEPTH:
            raise UsageError(f"{path}: nested deeper than the limit of {MAX_NESTING_DEPTH} levels")


def merge_mappings(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `base` with `overrides` applied recursively. An empty section changes nothing."""
    result = dict(base)
    for key, value in overrides.items():
        is_section = isinstance(base.get(key), dict) and isinstance(value, dict | None)
        result[key] = merge_mappings(base[key], value or {}) if is_section else value
    return result


def diff_mappings(base: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the minimal overrides with which `merge_mappings` turns `base` into `values`."""
    return {
        key: diff_mappings(base[key], value) if isinstance(value, dict) else value
        for key, value in values.items()
        if value != base[key]
    }


def validate_mapping[Model: Section](
    model: type[Model], values: Mapping[str, Any], origin: Path | str
) -> Model:
    """Return `values` as a `model`. Raises a `UsageError` that names `origin` and the key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        details = error.errors()[0]
        key = ".".join(map(str, details["loc"]))
        if details["type"] == "extra_forbidden":
            message = f"unknown key `{key}`; the nearest is `{_find_nearest_key(key, model)}`"
            raise UsageError(f"{origin}: {message}") from error
        expected = details["msg"].removeprefix("Value error, ").removeprefix("Input ")
        message = f"`{key}` {expected.partition(', unable')[0]}"
        if isinstance(details["input"], str | int | float):
            message += f", not {details['input']!r:.40}"
        raise UsageError(f"{origin}: {message}") from error


def _iter_keys(model: type[Section], prefix: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        yield key
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from _iter_keys(field.annotation, f"{key}.")


def _find_nearest_key(key: str, model: type[Section]) -> str:
    """The last component is also compared alone, as a valid key is often in the wrong section."""

    def compute_similarity(valid_key: str) -> float:
        pairs = ((key, valid_key), (key.rpartition(".")[2], valid_key.rpartition(".")[2]))
        return sum(difflib.SequenceMatcher(None, a.lower(), b).ratio() for a, b in pairs)

    return max(_iter_keys(model), key=compute_similarity)
