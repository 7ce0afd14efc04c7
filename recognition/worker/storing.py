"""Brings a photo's sightings in line with its boxes."""

from collections import defaultdict
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from herd.errors import Refused
from herd.herds import lock_herd
from herd.models import Media, Trait
from recognition import decisions, galleries, pictures, recognizers
from recognition.models import NEVER_MATCHED, Crop, Embedding, Job, Label, Recognizer, Sighting, Status
from recognition.worker.scanning import Find, Scan


def store(recognizer: Recognizer, media: Media, scan: Scan) -> list[Sighting]:
    """Returns the photo's sightings of this trait."""
    lock_herd(media.herd_id)
    while scan.finds:  # emptied, because one photo may be in the chunk twice
        _store_find(recognizer, media, scan.finds.pop(0))
    if scan.has_labels and _was_edited(media):
        _link(media)
        crops = Crop.objects.filter(label__labeling__media=media, sighting__trait=recognizer.trait)
        for crop in crops.exclude(label__is_deleted=False, label__is_naming_due=False).order_by("-label__is_deleted"):
            if crop.label:
                _follow(crop, crop.label)
    if scan.state != Job.State.DONE:
        return []
    return list(media.sightings.filter(trait=recognizer.trait).order_by("created_at").prefetch_related("crops"))


def _was_edited(media: Media) -> bool:
    """Most photos have only a detector's first boxes, with nothing to follow up."""
    return Label.objects.filter(Q(is_touched=True) | Q(is_deleted=True), labeling__media=media).exists()


def _store_find(recognizer: Recognizer, media: Media, find: Find) -> None:
    label = find.label
    moved = next(iter(label.crops.all()), None) if label else None
    if moved and Sighting.objects.filter(pk=moved.sighting_id, status=Status.DISCARDED).exists():
        Crop.objects.filter(pk=moved.pk).update(label=None)  # what was discarded was the old box
        moved = None
    fields = {"herd": recognizer.herd, "media": media, "trait": recognizer.trait, "seen_at": media.seen_at}
    sighting = Sighting.objects.get(pk=moved.sighting_id) if moved else Sighting.objects.create(**fields)
    # A moved box gets a new crop, because vectors and pictures are cached by id.
    crop = Crop.objects.create(
        sighting=sighting,
        label=label,
        is_whole_photo=label is None,
        corners=label.corners if label else list(find.box),
        score=label.score if label else 1,
        detector_id=label.detector_id if label else None,
        **find.quality._asdict(),
    )
    Embedding.objects.create(crop=crop, encoder=recognizer.encoder, vector=find.vector, keypoints=find.keypoints)
    pictures.crop_picture(crop, find.image)
    if moved:
        moved.embeddings.all().delete()
        if sighting.animal and sighting.status == Status.CONFIRMED:
            galleries.rebuild(recognizers.lock(media.herd_id, recognizer.trait), sighting.animal)
        _match_afresh(sighting)
        for picture in (moved.picture, moved.portrait):
            transaction.on_commit(partial(picture.unlink, missing_ok=True))
        moved.delete()


def _follow(crop: Crop, label: Label) -> None:
    """Carries a box's deletion or naming over to its sighting."""
    sighting, by = crop.sighting, label.edited_by
    is_confirmed = sighting.status == Status.CONFIRMED
    if label.is_deleted:
        if is_confirmed and not label.is_naming_due:  # so that undoing the deletion brings the name back
            label.animal, label.is_naming_due = sighting.animal, True
        if sighting.status != Status.DISCARDED:
            decisions.discard([sighting], by, overrule=True, reason="Its box was removed.")
        Crop.objects.filter(pk=crop.pk).update(label=None)
    else:
        if label.animal and not (is_confirmed and sighting.animal == label.animal):
            _name(sighting, label)
        elif not label.animal and is_confirmed:
            decisions.set_aside([sighting], by, "Its name was removed.", overrule=True)
        label.animal, label.is_naming_due = None, False
    label.save(update_fields=["animal", "is_naming_due"])


def _name(sighting: Sighting, label: Label) -> None:
    assert label.animal
    # The editor allows no two boxes with one name, so the other box's change is among those due.
    others = decisions.neighbors(sighting).filter(animal=label.animal, status=Status.CONFIRMED)
    for other in others.filter(crops__label__is_naming_due=True):
        decisions.set_aside([other], label.edited_by, "Its name was given to another box.", overrule=True)
    try:
        decisions.confirm([sighting], label.animal.survivor, label.edited_by, overrule=True)
    except Refused as refusal:  # a reviewer gave the name to its neighbor meanwhile
        decisions.set_aside([sighting], None, str(refusal), overrule=True)


def _link(media: Media) -> None:
    """Of the boxes on one animal, that of the surest trait decides for all."""
    linked: dict[UUID, list[Sighting]] = defaultdict(list)
    crops = Crop.objects.filter(label__labeling__media=media, label__is_deleted=False, label__link__isnull=False)
    was_joined = Q(sighting__part_of__isnull=False) | Exists(Sighting.objects.filter(part_of=OuterRef("sighting")))
    for crop in crops.filter(~Q(sighting__status=Status.DISCARDED) | was_joined).select_related("label", "sighting"):
        assert crop.label and crop.label.link
        linked[crop.label.link].append(crop.sighting)
    whole_of: dict[UUID, UUID] = {}
    for sightings in linked.values():
        whole, *parts = sorted(sightings, key=lambda sighting: Trait.values.index(sighting.trait))
        whole_of |= {part.pk: whole.pk for part in parts}
    for part in media.sightings.filter(part_of__isnull=False):
        if whole_of.get(part.pk) == part.part_of_id:
            del whole_of[part.pk]
        else:
            _detach(part)
    for part_id, whole_id in whole_of.items():
        _attach(Sighting.objects.get(pk=part_id), Sighting.objects.get(pk=whole_id))


def _attach(part: Sighting, whole: Sighting) -> None:
    named = [sighting for sighting in (whole, part) if sighting.status == Status.CONFIRMED]
    if len({sighting.animal_id for sighting in named}) > 1:
        return
    try:
        with transaction.atomic():
            Sighting.objects.filter(pk=part.pk).update(part_of=whole)
            if named and named[0].animal:
                decisions.confirm(
                    [whole], named[0].animal, part.crop.label.edited_by if part.crop.label else None, overrule=True
                )
    except Refused:  # that name is on another box of the part's trait
        return
    if not named and not whole.animal_id:
        decisions.share_with_parts(whole)
    _match_afresh(whole)


def _detach(part: Sighting) -> None:
    """If the link was a mistake, so may be the name that came through it. If the other box is gone, the name stays."""
    _match_afresh(part)
    deleted = Label.objects.filter(crops__sighting=part.part_of_id, is_deleted=True).first()
    losses = decisions.confirmed_among([part])
    part.part_of, part.is_held, part.matched_revision = None, False, NEVER_MATCHED
    if deleted and losses:
        recognizer = recognizers.lock(part.herd_id, part.trait)
        decisions.record(recognizer, part, decisions.Kind.CONFIRMED, part.animal, deleted.edited_by)
    else:
        decisions.doubt(part, "It was parted from another box.")
        decisions.follow_up(part.herd_id, losses)


def _match_afresh(sighting: Sighting) -> None:
    Sighting.objects.filter(pk=sighting.part_of_id or sighting.pk).update(matched_revision=NEVER_MATCHED)
