"""Connecting to SQLite or PostgreSQL, and running transactions."""
