"""Prompts, and what a model may know of the conversation."""
