"""A small statistical model that vetoes doubtful constructions, and answers alone when it is sure."""
