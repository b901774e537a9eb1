"""Saving a run's state, and restoring it."""
