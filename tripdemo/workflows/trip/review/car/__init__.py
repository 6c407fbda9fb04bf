"""The panel that votes on the car."""
