"""Which runs train now, and where."""
