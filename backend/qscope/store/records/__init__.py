"""What a run records as it trains: metrics, episodes and its log."""
