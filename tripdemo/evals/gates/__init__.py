"""Measuring and tuning a gate on labelled tool calls."""
