"""What a traveller sees of a run: the Plan tab and its map."""

from tripdemo.workflows.trip.view.panel import plan_panel

__all__ = ["plan_panel"]
