"""Icons, styles, prompts and the model catalogue."""
