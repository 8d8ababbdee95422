"""Typed settings, from a YAML file and `--set key=value`."""

from spatialspark.config.loading import load_settings
from spatialspark.config.settings import Settings

__all__ = ["Settings", "load_settings"]
