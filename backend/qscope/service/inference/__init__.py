"""The server's side of the inference workers."""
