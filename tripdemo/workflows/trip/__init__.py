"""The trip workflow: a route, a car that a panel has voted on, the days and the costs."""
