"""Groups the photos of one unknown animal into one proposal, and registers it where that is automatic."""

from collections import defaultdict
from typing import Any
from uuid import UUID, uuid4

import numpy as np
from django.db import transaction
from django.db.models import Count

from herd import animals
from herd.herds import lock_herd
from herd.models import Herd, Tag
from recognition import decisions, galleries, queue, recognizers
from recognition.models import Embedding, Sighting, Status
from recognition.vectors import packed, unpack
from recognition.worker.matcher import Matcher, Probe, count_points, nearest

NEIGHBORS = 60
NEIGHBORS_VERIFIED = 16
SAME_POINTS = 15  # above what a match needs, since one false link joins two whole proposals


def companions(matcher: Matcher, sighting: Sighting, probe: Probe) -> set[UUID]:
    """The proposals that hold a photo of this same animal."""
    at_once = {"crop__sighting__span__overlap": sighting.span} if sighting.span else {}
    proposed = (
        Embedding.objects.filter(
            encoder=matcher.recognizer.encoder_id,
            crop__sighting__herd=sighting.herd_id,
            crop__sighting__status=Status.NEW,
        )
        .filter(crop__sighting__part_of=None)
        .exclude(crop__sighting__media=sighting.media_id, **at_once)
    )
    columns = proposed.values_list("id", "crop__sighting__group", packed("vector"))
    if not (rows := list(nearest(columns, "vector", probe.vector, NEIGHBORS))):
        return set()
    embeddings, groups, stored = zip(*rows, strict=True)
    similarity = matcher.whiten(unpack(stored)) @ matcher.whiten(probe.vectors).mean(axis=0)
    if not matcher.verifies:
        # On average, or one ambiguous photo would join two look-alikes.
        averages = {group: similarity[[each == group for each in groups]].mean() for group in set(groups)}
        return {group for group, average in averages.items() if average >= matcher.scoring.same_stranger_at}
    found: set[UUID] = set()
    tries = 0
    for index in np.argsort(-similarity):
        if groups[index] not in found and tries < NEIGHBORS_VERIFIED:
            tries += 1
            if count_points(probe.ids[0], embeddings[index]) >= SAME_POINTS:
                found.add(groups[index])
    return found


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
