"""Advisory locks for long work. They go with the connection, so a dead worker's work is free at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from django.db import connection


class Lock(IntEnum):
    HERD_WORK = 1
    TRAINING = 2
    FEED = 3


@contextmanager
def held(lock: Lock, record_id: int) -> Iterator[bool]:
    """Yields whether the lock was free."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s, %s)", [int(lock), record_id])
        (is_ours,) = cursor.fetchone()
        try:
            yield is_ours
        finally:
            if is_ours:
                cursor.execute("SELECT pg_advisory_unlock(%s, %s)", [int(lock), record_id])
