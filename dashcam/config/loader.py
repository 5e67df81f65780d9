"""Builds a `Config` from the defaults and a user's overrides."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from dashcam.config.schema import PACKAGE_DATA_DIRECTORY, Config
from dashcam.config.settings_file import (
    diff_mappings,
    merge_mappings,
    read_mapping,
    validate_mapping,
)

type ConfigSource = Config | Mapping[str, Any] | str | os.PathLike[str] | None


@cache
def _load_defaults() -> Config:
    path = PACKAGE_DATA_DIRECTORY / "config.yaml"
    return validate_mapping(Config, read_mapping(path), path)


def load_config(source: ConfigSource = None) -> Config:
    """Return the defaults, overridden by the keys in the YAML file or mapping `source`.

    Model paths are relative to the file. Raises `UsageError` for an invalid file, key or value.
    """
    if isinstance(source, Config):
        return source
    if source is None:
        return _load_defaults()
    if isinstance(source, Mapping):
        return _apply_overrides(source, "config", Path.cwd())
    path = Path(source).expanduser()
    return _apply_overrides(read_mapping(path), path, path.parent)


def _apply_overrides(overrides: Mapping[str, Any], origin: Path | str, directory: Path) -> Config:
    values = merge_mappings(_load_defaults().model_dump(), overrides)
    config = validate_mapping(Config, values, origin)
    model_paths = {
        key: (directory / path.expanduser()).resolve()
        for key, path in config.models.model_dump().items()
        if path
    }
    return config.changed(models=model_paths)


def get_overrides(config: Config) -> dict[str, Any]:
    """Return the JSON-compatible keys in which `config` differs from the defaults."""
    return diff_mappings(_load_defaults().model_dump(mode="json"), config.model_dump(mode="json"))
