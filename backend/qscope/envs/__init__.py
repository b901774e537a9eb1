"""Gymnasium and Atari, as the agent sees them."""
