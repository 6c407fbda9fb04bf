"""Measuring any workflow: its set-ups against each other, and its judges against labels."""
