"""What an experiment or a lesson asks for."""
