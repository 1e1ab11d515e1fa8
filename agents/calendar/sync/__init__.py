"""Calendars that live on a server: subscribed links and CalDAV accounts."""
