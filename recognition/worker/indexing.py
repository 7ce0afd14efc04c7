"""Finds the galleries nearest a vector: exactly in a small herd, and through an index of its own in a large one."""

from django.db import connection, transaction
from pgvector import HalfVector

from recognition.models import Gallery, Recognizer
from recognition.vision import Floats

INDEXED_FROM = 2000  # galleries
MOST_DIMENSIONS = 4000  # pgvector's limit
SEARCH_WIDTH = 200


def nearest(encoder_id: int, vector: Floats, count: int) -> list[int]:
    """Gallery ids. The query repeats the index's own words, or PostgreSQL would not use it."""
    distance = f"center::halfvec({len(vector)}) <=> %s::halfvec({len(vector)})"
    with transaction.atomic(savepoint=False), connection.cursor() as sql:
        sql.execute(
            f"SET LOCAL hnsw.ef_search = {SEARCH_WIDTH};"
            f"SELECT id FROM recognition_gallery WHERE encoder_id = {encoder_id:d} ORDER BY {distance} LIMIT {count:d}",
            [HalfVector(vector).to_text()],
        )
        sql.nextset()
        return [pk for (pk,) in sql.fetchall()]


def keep_up(recognizer: Recognizer) -> bool:
    """Returns whether an index was made. Building one holds up no review, and one that was interrupted begins again."""
    own, prefix = Gallery.objects.filter(encoder=recognizer.encoder_id), f"nearest_{recognizer.pk}_"
    name, concurrently = f"{prefix}{recognizer.encoder_id}", "" if connection.in_atomic_block else "CONCURRENTLY"
    if not own.order_by()[INDEXED_FROM - 1 : INDEXED_FROM].exists():
        return False
    with connection.cursor() as sql:
        sql.execute(
            "SELECT relname, indisvalid FROM pg_index JOIN pg_class ON oid = indexrelid WHERE starts_with(relname, %s)",
            [prefix],
        )
        present = dict(sql.fetchall())
        if present.get(name) or (dimensions := len(own.order_by()[0].center.to_list())) > MOST_DIMENSIONS:
            return False
        for outdated in present:
            sql.execute(f"DROP INDEX {concurrently} {outdated}")
        sql.execute("SET maintenance_work_mem = '512MB'")
        sql.execute(
            f"CREATE INDEX {concurrently} {name} ON recognition_gallery "
            f"USING hnsw ((center::halfvec({dimensions})) halfvec_cosine_ops) "
            f"WHERE encoder_id = {recognizer.encoder_id:d}"
        )
        sql.execute("RESET maintenance_work_mem; ANALYZE recognition_gallery")
    return True
