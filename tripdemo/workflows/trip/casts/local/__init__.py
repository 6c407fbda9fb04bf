"""The trip's cast for small models on this machine. docs/local.md explains it."""

from tripdemo.workflows.trip.casts.local.cast import LocalCast

__all__ = ["LocalCast"]
