"""Jobs for a worker process, which must be able to import them."""

import os
import time

from tripdemo.errors import InvalidRequest


def refuses():
    raise InvalidRequest("Too far.", daysNeeded=9)


def dies():
    os._exit(1)


def dies_once(mark):
    if not mark.exists():
        mark.touch()
        dies()
    return "done"


def waits_for(signal, tally):
    with tally.open("a") as file:
        file.write("x")
    while not signal.exists():
        time.sleep(0.01)
