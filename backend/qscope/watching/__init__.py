"""Watching a loop that trains in the user's own process. It sends the events that a trainer sends."""
