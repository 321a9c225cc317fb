"""Serialisation of readings as quads, and their scoring."""
