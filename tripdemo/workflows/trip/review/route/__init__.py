"""The panel that votes on the route. Its judges read the finished route and the atlas, never the planner."""
