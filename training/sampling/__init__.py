"""Generates the batches of each network."""
