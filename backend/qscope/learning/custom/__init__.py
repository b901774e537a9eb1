"""Users' own parts: their settings, and the checks around them."""
