"""Turning a route and a car into a plan: the days in words, and the costs."""
