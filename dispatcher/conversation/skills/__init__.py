"""Tasks of several steps: a small model's loop, a capable model's script, and scripts saved as skills."""
