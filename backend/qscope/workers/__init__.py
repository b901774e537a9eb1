"""What runs in a child process: a trainer, or an inference worker."""
