"""Renders sign templates from drawings and fonts, and composites them into images."""
