"""Configuration. The defaults and their meanings are in config.yaml."""

from dashcam.config.loader import ConfigSource, load_config
from dashcam.config.schema import Config

__all__ = ["Config", "ConfigSource", "load_config"]
