"""The networks that approximate Q."""
