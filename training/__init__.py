"""Trains dashcam's models. Run `python -m training --help` from a checkout."""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# A third faster, and off by default on AMD processors.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
