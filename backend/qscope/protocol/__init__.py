"""What crosses a boundary: worker messages, and REST and stream bodies. Only types; no logic."""
