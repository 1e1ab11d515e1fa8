"""The profile's SQLite database."""
