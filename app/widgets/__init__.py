"""Parts that the chat window and the popup share."""
