"""Mail over IMAP and SMTP, and the contacts."""

from agents.email import reading, sending, setup, sign_in
from agents.email.contacts import handlers
from agents.email.tables import agent

# The modules register their handlers and commands when imported.
__all__ = ["agent", "handlers", "reading", "sending", "setup", "sign_in"]
