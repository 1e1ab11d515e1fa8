"""IMAP and SMTP. Both libraries block, so they run in threads; both are imported on first use."""
