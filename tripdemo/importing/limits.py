"""How much a file may hold."""

from tripdemo.errors import TooLarge

MAX_BYTES = 50 * 1024 * 1024
MAX_SPANS = 50_000
MAX_EVENTS = 500_000
# 50 MB of real spans has half as many. 50 MB of "[]," would take a gigabyte to parse.
MAX_CONTAINERS = 6_000_000


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(f"This file is too large: a trace may have up to {MAX_BYTES // 2**20} MB.")


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise TooLarge(f"This file has too many {things}: the limit is {limit:,}.")
