"""Checkpoints, and the blobs that they are made of."""
