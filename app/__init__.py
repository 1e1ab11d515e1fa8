"""Front ends: chat window, quick-ask popup, session browser and command line."""
