"""iCalendar: its syntax, zones and recurrence rules, and reading and editing events in it."""
