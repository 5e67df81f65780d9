"""Random transforms of geometry, illumination and camera."""
