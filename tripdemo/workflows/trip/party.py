"""Moved to review/car/needs.py."""

from tripdemo.workflows.trip.review.car.needs import car_of as car_of
