"""The days and the beds."""
