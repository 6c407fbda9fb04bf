"""Planning a route, and cutting it into days."""
