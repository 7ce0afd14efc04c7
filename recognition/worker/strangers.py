"""Groups the photos of one unknown animal into one proposal, and registers it where that is automatic."""

from collections import defaultdict
from typing import Any
from uuid import UUID, uuid4

import numpy as np
from django.db import transaction
from django.db.models import Count, Max, QuerySet

from herd import animals
from herd.herds import lock_herd
from herd.models import Herd, Tag
from recognition import decisions, galleries, queue, recognizers
from recognition.models import Decision, Embedding, Sighting, Status
from recognition.worker.matcher import Matcher, Probe, count_points

RECENT_STRANGERS = 2000  # so that a backlog of proposals does not slow each further photo
UNCOMMITTED = 20  # decisions that may have their id before a later one is visible
NEIGHBORS = 60
NEIGHBORS_VERIFIED = 16
SAME_POINTS = 15  # above what a match needs, since one false link joins two whole proposals


class Search:
    """For the proposals that hold a photo of this same animal. Most of it is done before the herd is locked."""

    def __init__(self, matcher: Matcher, sighting: Sighting, probe: Probe) -> None:
        self._matcher, self._sighting, self._probe = matcher, sighting, probe
        self._last_decision = Decision.objects.aggregate(last=Max("pk", default=0))["last"] - UNCOMMITTED
        self._similarity: dict[int, float] = {}  # by embedding
        self._compare(self._proposed())
        if matcher.verifies:
            self._judge()  # its counts are remembered

    def companions(self) -> set[UUID]:
        """Under the herd's lock, and so with what other workers have proposed meanwhile."""
        since = Decision.objects.filter(pk__gt=self._last_decision, kind=Decision.Kind.NEW)
        self._compare(
            self._proposed().filter(crop__sighting__in=since.values("sighting")).exclude(pk__in=self._similarity)
        )
        return self._judge()

    def _proposed(self) -> QuerySet[Embedding]:
        sighting = self._sighting
        at_once = {"crop__sighting__span__overlap": sighting.span} if sighting.span else {}
        proposed = Sighting.objects.filter(herd=sighting.herd_id, status=Status.NEW, part_of=None).order_by(
            "-created_at"
        )
        recent = Embedding.objects.filter(
            encoder=self._matcher.recognizer.encoder_id, crop__sighting__in=proposed.values("pk")[:RECENT_STRANGERS]
        )
        return recent.exclude(crop__sighting__media=sighting.media_id, **at_once)

    def _compare(self, embeddings: QuerySet[Embedding]) -> None:
        if ids := list(embeddings.values_list("pk", flat=True)):
            whitened, probe = (
                self._matcher.whitened_embeddings(ids),
                self._matcher.whiten(self._probe.vectors).mean(axis=0),
            )
            self._similarity |= {pk: float(vector @ probe) for pk, vector in whitened.items()}

    def _judge(self) -> set[UUID]:
        nearest = sorted(self._similarity, key=lambda pk: -self._similarity[pk])[:NEIGHBORS]
        still_new = Embedding.objects.filter(pk__in=nearest, crop__sighting__status=Status.NEW)
        group_of = dict(still_new.values_list("pk", "crop__sighting__group"))
        members: dict[UUID, list[int]] = defaultdict(list)
        found, tries = set(), 0
        for pk in nearest:
            if group := group_of.get(pk):
                members[group].append(pk)
                if self._matcher.verifies and group not in found and tries < NEIGHBORS_VERIFIED:
                    tries += 1
                    found |= {group} if count_points(self._probe.ids[0], pk) >= SAME_POINTS else set()
        if self._matcher.verifies:
            return found
        # On average, or one ambiguous photo would join two look-alikes.
        averages = {group: np.mean([self._similarity[pk] for pk in own]) for group, own in members.items()}
        return {group for group, average in averages.items() if average >= self._matcher.scoring.same_stranger_at}


def join(sighting: Sighting, groups: set[UUID]) -> UUID:
    """The sighting's proposal. A photo that links several makes them one, so the order of photos doesn't matter.

    Two animals in one photo are never one proposal. The caller holds the herd's lock.
    """
    members_of: dict[Any, list[Sighting]] = defaultdict(list)
    members = Sighting.objects.filter(group__in=groups, part_of=None).exclude(pk=sighting.pk)
    for member in members.order_by("created_at").only("group", "media", "span"):
        members_of[member.group].append(member)
    by_photo, joined = defaultdict(list, {sighting.media_id: [sighting]}), []
    for group, own in members_of.items():
        if not any(member.is_beside(other) for member in own for other in by_photo[member.media_id]):
            joined.append(group)
            for member in own:
                by_photo[member.media_id].append(member)
    if not joined:
        return uuid4()
    Sighting.objects.filter(group__in=joined[1:]).update(group=joined[0])
    return joined[0]


@transaction.atomic
def register_one(herd: Herd) -> bool:
    """For a herd that wants no questions. One at a time, since the next proposal may turn out to be this animal."""
    if not herd.registers_automatically:
        return False
    lock_herd(herd.pk)
    proposed = queue.to_register().filter(herd=herd)
    if not (largest := proposed.values("group").annotate(photos=Count("pk")).order_by("-photos").first()):
        return False
    taken = Tag.objects.filter(animal__herd=herd, value__iregex=r"^NEW-[0-9]{1,9}$").values_list("value", flat=True)
    animal = animals.register(herd, f"NEW-{max((int(tag[4:]) for tag in taken), default=0) + 1:04}")
    animal.is_automatic = True
    animal.save()
    founding = list(proposed.filter(group=largest["group"]))
    for sighting in founding:
        sighting.is_held = True
        recognizer = recognizers.lock(herd.pk, sighting.trait)
        decisions.record(recognizer, sighting, decisions.Kind.REGISTERED, animal, status=Status.MATCH)
    for trait in {each.trait for each in decisions.with_parts(founding)}:
        galleries.rebuild(recognizers.lock(herd.pk, trait), animal)
    return True
