"""Local answers: examples, their constructions, and the judge."""
