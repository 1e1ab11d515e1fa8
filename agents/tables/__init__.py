"""Filtering, sorting and counting over a table of the user's own."""
