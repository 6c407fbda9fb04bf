"""The parts from which a workflow's tab is made."""
