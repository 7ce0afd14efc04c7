from django.db import connection

from herd.models import Herd
from herdid.celery import app
from recognition import queue

HERD_LOCKS = 1  # the first half of the advisory lock's key


@app.task(time_limit=3600)  # the first task may download weights over a barn's connection
def advance(herd_id: int) -> None:
    """Does a little of a herd's waiting work, then queues up again behind the other herds."""
    from recognition.worker.steps import step  # torch loads in the worker's child, after the fork

    queue.note_awake(herd_id)
    # One worker per herd. The lock goes with the connection, so a dead worker's jobs are free at once.
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s, %s)", [HERD_LOCKS, herd_id])
        if not cursor.fetchone()[0]:
            return
        try:
            did_work = step(Herd.objects.get(pk=herd_id))
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s, %s)", [HERD_LOCKS, herd_id])
    if did_work:
        queue.wake(herd_id)
