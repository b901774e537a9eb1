"""A run's settings, and the way from what a user types to a config with every value filled in."""
