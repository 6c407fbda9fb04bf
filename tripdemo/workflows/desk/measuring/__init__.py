"""Measuring the desk's gate on labelled cases."""
