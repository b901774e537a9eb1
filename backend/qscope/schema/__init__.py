"""The shapes that cross a boundary: run configs, worker messages, REST and stream bodies."""
