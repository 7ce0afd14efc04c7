"""The feed of a herd's changes.

Ids are handed out before a transaction commits, so a reader that followed ids could pass one that commits late.
A change gets its position only when a reader first sees it committed.
"""

import hashlib
import re

from django.db import connection, transaction
from django.db.models import Max

from herd.errors import Gone, Refused
from herd.models import Herd
from recognition.locks import Lock
from recognition.models import Change


def since(herd: Herd, cursor: str, most: int) -> tuple[list[Change], str]:
    """The next changes, and the cursor that follows them. An empty cursor is the beginning."""
    if cursor and not re.fullmatch(r"[0-9]{1,18}-[0-9a-f]{16}", cursor):
        raise Refused("That is not a cursor of this feed.")
    position, own = int(cursor.partition("-")[0] or 0), Change.objects.filter(herd=herd)
    if cursor and not any(_cursor(change) == cursor for change in own.filter(position=position)):
        raise Gone("The data has been restored since that cursor was given. Read the feed from its beginning.")
    if own.filter(position__gt=position)[:most].count() < most:
        _place(herd, most)
    changes = list(own.filter(position__gt=position).order_by("position")[:most])
    return changes, _cursor(changes[-1]) if changes else cursor


@transaction.atomic
def _place(herd: Herd, most: int) -> None:
    own = Change.objects.filter(herd=herd)
    with connection.cursor() as sql:
        sql.execute("SELECT pg_advisory_xact_lock(%s, %s)", [int(Lock.FEED), herd.pk])
        sql.execute(
            """
            UPDATE recognition_change SET position = %s + placed.place
            FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM recognition_change
                  WHERE herd_id = %s AND position IS NULL ORDER BY id LIMIT %s) AS placed
            WHERE recognition_change.id = placed.id
            """,
            [own.aggregate(last=Max("position", default=0))["last"], herd.pk, most],
        )


def _cursor(change: Change) -> str:
    """A restore makes a new server or a new table, and perhaps puts another change at that position."""
    with connection.cursor() as sql:
        sql.execute("SELECT system_identifier, 'recognition_change'::regclass::oid FROM pg_control_system()")
        mark = hashlib.sha256(f"{sql.fetchone()} {change.nonce}".encode()).hexdigest()[:16]
    return f"{change.position}-{mark}"
