"""Moved to field_values.py."""

from tripdemo.workflows.trip.request.field_values import NUMBER_WORDS, spelled, tidy

__all__ = ["NUMBER_WORDS", "spelled", "tidy"]
