"""The server's moving parts, all on one event loop: queue, supervisor, players and stream hub."""
