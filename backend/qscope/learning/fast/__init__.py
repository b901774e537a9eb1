"""Faster ways to do what autograd does. Each is tested equal to it, and steps aside for any part it lacks."""
