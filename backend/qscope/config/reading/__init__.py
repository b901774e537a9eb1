"""Reading settings as people type them, in forms, files, JSON and `--set`."""
