"""Advisory locks for long work. They go with the connection, so a dead worker's work is free at once."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum

from django.db import DatabaseError, connection


class Lock(IntEnum):
    HERD_WORK = 1  # shared while files are run, and exclusive while the models change
    TRAINING = 2
    FEED = 3
    MEDIA = 4
    SCHEMA = 5
    BACKUP = 6


@contextmanager
def held(lock: Lock, record_id: int, shared: bool = False, waits: bool = False) -> Iterator[bool]:
    """Yields whether the lock is ours."""
    kind, key = "_shared" * shared, [int(lock), record_id]
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_{'try_' * (not waits)}advisory_lock{kind}(%s, %s)", key)
        is_ours = waits or cursor.fetchone()[0]
        try:
            yield is_ours
        finally:
            if is_ours:
                with suppress(DatabaseError):  # a lost connection has let go already
                    cursor.execute(f"SELECT pg_advisory_unlock{kind}(%s, %s)", key)
