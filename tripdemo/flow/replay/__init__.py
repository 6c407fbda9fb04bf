"""Resuming and forking: what a run may take from earlier events, and what it must never do twice."""
