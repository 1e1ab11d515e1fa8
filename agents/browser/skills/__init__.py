"""Web skills: the functions that a page offers, as a sub-agent."""
