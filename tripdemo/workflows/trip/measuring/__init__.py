"""Measuring the trip workflow."""
