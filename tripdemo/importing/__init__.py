"""Reading a trace file, ours or another framework's, into the events that every view takes."""

from tripdemo.importing.limits import MAX_BYTES, MAX_SPANS
from tripdemo.importing.reader import read_traces

__all__ = ["MAX_BYTES", "MAX_SPANS", "read_traces"]
