"""`read_traces`, at the path that the manual gives. It needs the whole app, and not the kit alone."""

from tripdemo.importing import read_traces

__all__ = ["read_traces"]
