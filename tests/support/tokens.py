from contextlib import closing
from datetime import UTC, datetime

from tripdemo.settings import Settings
from tripdemo.store import Database, counters

BUDGET = 100_000


def spend_the_rest(**settings):
    """Use up the day's tokens as other visitors would, and give how many had been spent."""
    with closing(Database(Settings(**settings))) as database:
        return counters.add(database, f"tokens:{datetime.now(UTC).date()}", BUDGET, 3600) - BUDGET
