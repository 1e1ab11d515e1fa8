"""What Rote needs from the desktop around it."""
