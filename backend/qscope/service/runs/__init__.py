"""A run's life cycle, from its request to its deletion."""
