"""Messages between the server and its worker processes."""
