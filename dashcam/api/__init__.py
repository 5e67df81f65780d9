"""The Python interface. `dashcam/__init__.py` exports its names."""
