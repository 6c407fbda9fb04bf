"""The cast for small models on this machine."""

from tripdemo.workflows.trip.casts.rules import RulesCast


class LocalCast(RulesCast):
    """Rules play every part that code can work out."""
