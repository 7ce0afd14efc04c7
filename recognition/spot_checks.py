"""A person checks a few automatic matches. If too many were wrong, automatic matching pauses."""

import random

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from recognition import queue, recognizers
from recognition.models import Recognizer, Sighting, Status

GAP = (25, 75)  # matches from one check to the next
WINDOW = 50
TOO_MANY = 3  # if 1% of matches are wrong, one window in 70 holds this many
PAUSED = "Automatic matching is paused."


def draws(recognizer: Recognizer) -> bool:
    """Whether the match being made is to be checked. The caller holds the herd's lock."""
    live = Recognizer.objects.filter(pk=recognizer.pk)
    left = (live.values_list("matches_until_check", flat=True).get() or random.randint(*GAP)) - 1
    live.update(matches_until_check=left)
    return left == 0


def weigh(recognizer: Recognizer) -> None:
    """The caller holds the herd's lock."""
    checked = Sighting.objects.filter(
        herd=recognizer.herd_id,
        trait=recognizer.trait,
        status=Status.CONFIRMED,
        sampled_as__isnull=False,
        created_at__gte=recognizer.spot_checks_since,
    )
    pairs = list(checked.order_by("-created_at").values_list("sampled_as", "animal")[:WINDOW])
    wrong, reason = sum(said != true for said, true in pairs), ""
    if wrong >= TOO_MANY:
        reason = f"{wrong} of the last {len(pairs)} automatic matches that a person checked were wrong."
    if reason != recognizer.paused_reason:
        _set(recognizer, paused_reason=reason)


@transaction.atomic
def resume(recognizer: Recognizer) -> None:
    recognizers.lock(recognizer.herd_id, recognizer.trait)
    _set(recognizer, paused_reason="", spot_checks_since=timezone.now())


def _set(recognizer: Recognizer, **fields: object) -> None:
    Recognizer.objects.filter(pk=recognizer.pk).update(revision=F("revision") + 1, **fields)  # to match again
    queue.wake(recognizer.herd_id)
