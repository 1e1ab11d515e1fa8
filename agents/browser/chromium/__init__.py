"""The process that holds Rote's browser, and the way to reach it."""
