"""Finds the galleries nearest a vector. In a large herd, one bit for each number narrows the exact search first."""

from functools import lru_cache
from itertools import islice

import numpy as np
from django.db.models import QuerySet
from pgvector import HalfVector
from pgvector.django import CosineDistance

from recognition.models import Gallery
from recognition.vectors import packed, unpack
from recognition.vision import Floats, unit

NARROWED_TO = 600
READ_AT_ONCE = 2000


def nearest(encoder_id: int, vector: Floats, count: int) -> QuerySet[Gallery]:
    own, sketches = Gallery.objects.filter(encoder=encoder_id), _sketches(encoder_id)
    if sketches.is_needed():
        own = own.filter(pk__in=sketches.nearest(vector))
    return own.order_by(CosineDistance("center", HalfVector(vector)))[:count]


def herd_size(encoder_id: int) -> int:
    """As of the last search. In a large herd it may count galleries that have gone since the worker started."""
    return len(_sketches(encoder_id).rows) or Gallery.objects.filter(encoder=encoder_id).count()


class _Sketches:
    """For each gallery, which of its numbers lie above the herd's mean. 100,000 take 13 to 50 MB."""

    def __init__(self, encoder_id: int) -> None:
        self._own = Gallery.objects.filter(encoder=encoder_id)
        self.rows: dict[int, int] = {}  # by gallery id
        self._revision, self._ids, self._bits = -1, np.zeros(0, np.int64), np.zeros((0, 0), np.uint64)
        self._mean: Floats | None = None

    def is_needed(self) -> bool:
        return bool(self.rows) or self._own[NARROWED_TO:].exists()

    def nearest(self, vector: Floats) -> list[int]:
        self._catch_up()
        differences = np.zeros(len(self._ids), np.uint16)
        for words, word in zip(self._bits, self._sketched(vector[None]), strict=True):
            differences += np.bitwise_count(words ^ word)
        return self._ids[np.argpartition(differences, min(NARROWED_TO, len(self._ids) - 1))[:NARROWED_TO]].tolist()

    def _catch_up(self) -> None:
        """Revisions are given under the herd's lock, so none can appear below one that has been read."""
        changed = self._own.filter(revision__gt=self._revision).values_list("id", "revision", packed("center"))
        remaining = iter(changed.iterator(READ_AT_ONCE) if self._revision < 0 else changed)
        newest = self._revision
        while some := list(islice(remaining, READ_AT_ONCE)):
            ids, revisions, stored = zip(*some, strict=True)
            bits, newest = self._sketched(unpack(stored)), max(newest, *revisions)
            if new := [pk for pk in ids if pk not in self.rows]:
                self.rows.update(zip(new, range(len(self._ids), len(self._ids) + len(new)), strict=True))
                self._ids = np.append(self._ids, new)
                self._bits = np.hstack([self._bits.reshape(len(bits), -1), np.zeros((len(bits), len(new)), np.uint64)])
            self._bits[:, [self.rows[pk] for pk in ids]] = bits
        self._revision = newest

    def _sketched(self, vectors: Floats) -> np.ndarray:
        """(words, vectors)"""
        if self._mean is None:
            self._mean = unit(vectors).mean(axis=0)
        above = np.pad(unit(vectors) > self._mean, [(0, 0), (0, -len(self._mean) % 64)])
        return np.packbits(above, axis=1).view(np.uint64).T


@lru_cache(maxsize=8)
def _sketches(encoder_id: int) -> _Sketches:
    return _Sketches(encoder_id)
