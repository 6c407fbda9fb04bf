"""Changes the days of a finished route, and keeps all that a change does not name."""
