"""Groups the photos of one unknown animal into one proposal, and registers it where that is automatic."""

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
    proposed = (
        Embedding.objects.filter(
            encoder=matcher.recognizer.encoder_id,
            crop__sighting__herd=sighting.herd_id,
            crop__sighting__status=Status.NEW,
        )
        .filter(crop__sighting__part_of=None)
        .exclude(crop__sighting__media=sighting.media_id)
    )
    columns = proposed.values_list("id", "crop__sighting__group", packed("vector"))
    if not (rows := list(nearest(columns, "vector", probe.vector, NEIGHBORS))):
        return set()
    embeddings, groups, stored = zip(*rows, strict=True)
    similarity = matcher.whiten(unpack(stored)) @ matcher.whiten(probe.vector)
    if not matcher.verifies:
        # On average, or one ambiguous photo would join two look-alikes.
        averages = {group: similarity[[each == group for each in groups]].mean() for group in set(groups)}
        return {group for group, average in averages.items() if average >= matcher.scoring.same_stranger_at}
    found: set[UUID] = set()
    tries = 0
    for index in np.argsort(-similarity):
        if groups[index] not in found and tries < NEIGHBORS_VERIFIED:
            tries += 1
            if count_points(probe.embedding_id, embeddings[index]) >= SAME_POINTS:
                found.add(groups[index])
    return found


def join(sighting: Sighting, groups: set[UUID]) -> UUID:
    """The sighting's proposal. A photo that links several makes them one, so the order of photos doesn't matter.

    Two animals in one photo are never one proposal. The caller holds the herd's lock.
    """
    photos_of: dict[UUID | None, set[UUID]] = {}
    members = Sighting.objects.filter(group__in=groups, part_of=None).exclude(pk=sighting.pk)
    for group, photo in members.order_by("created_at").values_list("group", "media"):
        photos_of.setdefault(group, set()).add(photo)
    photos, joined = {sighting.media_id}, []
    for group, its_photos in photos_of.items():
        if group and photos.isdisjoint(its_photos):
            photos |= its_photos
            joined.append(group)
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
