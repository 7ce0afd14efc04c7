"""Shares a herd's waiting jobs out among workers."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from uuid import UUID

from herd.models import Herd
from recognition import queue
from recognition.locks import Lock, held
from recognition.models import Job
from recognition.vision.backbones import device

CONSIDERED = 100  # more than all other workers hold


def chunk_size() -> int:
    """Small, because a caller's single photo waits for the chunk in hand."""
    return 16 if device().type == "cuda" else 3


def claim(media_id: UUID) -> AbstractContextManager[bool]:
    return held(Lock.MEDIA, media_id.int % 2**31)


@contextmanager
def next_jobs(herd: Herd) -> Iterator[list[Job]]:
    """The first that no other worker has, with those like it that follow."""
    waiting = queue.waiting_jobs().filter(herd=herd).order_by("priority", "id")
    columns = ["pk", "media", "attempts", "media__duration", "priority", "trait", "cropped"]
    rows = list(waiting.values_list(*columns)[:CONSIDERED])
    with ExitStack() as claims:
        ours, wanted = list[int](), None
        for pk, media_id, attempts, duration, *kind in rows:
            # After a failure each job runs alone, so that only the photo at fault is set aside.
            runs_alone = attempts or duration is not None
            if (wanted and (runs_alone or kind != wanted)) or not claims.enter_context(claim(media_id)):
                continue
            ours, wanted = [*ours, pk], kind
            if runs_alone or len(ours) == chunk_size():
                break
        if ours and len(rows) > len(ours):
            queue.wake(herd.pk)
        related = ["media", "item__animal", "item__batch__created_by", "item__batch__camera"]
        yield list(waiting.filter(pk__in=ours).select_related(*related)) if ours else []
