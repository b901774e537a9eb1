"""The server's moving parts, all on one event loop: queue, supervisor, workers and streams."""
