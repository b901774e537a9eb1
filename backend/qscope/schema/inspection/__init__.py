"""The bodies of the views that show why an agent does what it does."""
