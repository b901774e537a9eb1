"""Frames and metrics on their way to viewers."""
