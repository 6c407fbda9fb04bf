"""The two panels: one votes on the route, and one on the car."""
