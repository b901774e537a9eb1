"""The server's moving parts: the queue, the supervisor, players and the stream hub. All run on one event loop."""
