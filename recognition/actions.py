"""Records what a person does as one action, which can be previewed and undone exactly."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import Max, Model, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from herd import access, animals, ledger, limits
from herd.errors import Conflict
from herd.herds import lock_herd
from herd.models import Animal, Herd, Role, Trait, User
from recognition import decisions, galleries, recognizers, spot_checks
from recognition.models import SETTLED_BY_PERSON, Action, Decision, Gallery, Sighting, Status

CHANGED_SINCE = "It can't be undone, because {} since. Undo that first."


class Recorder:
    def __init__(self, action: Action) -> None:
        self.action = action
        self._sizes: dict[Animal, dict[str, int]] = {}

    def concerns(self, *concerned: Animal | None) -> None:
        """Call it before their galleries change."""
        for animal in filter(None, concerned):
            if animal not in self._sizes:
                self._sizes[animal] = _gallery_sizes(animal)

    def change(self, record: Model, **fields: Any) -> None:
        for name, value in fields.items():
            if getattr(record, name) != value:
                self._note(record, name, getattr(record, name), value)
                setattr(record, name, value)
        record.save(update_fields=[*fields, *(["changed_at"] if isinstance(record, Animal) else [])])

    def created(self, record: Model) -> None:
        self._note(record, "deleted_at", timezone.now(), None)

    def finish(self) -> None:
        for animal, before in self._sizes.items():
            after = _gallery_sizes(animal)
            for trait in Trait:
                if (was := before.get(trait, 0)) != (now := after.get(trait, 0)):
                    effect = f"The {trait.label.lower()} gallery of {animal} goes from {was} to {photos(now)}."
                    self.action.effects.append(effect)
        self.action.animals = [animal.pk for animal in self._sizes]
        self.action.save()

    def _note(self, record: Model, name: str, before: Any, after: Any) -> None:
        self.action.journal.append([record._meta.label, record.pk, name, before, after])


@contextmanager
def recording(herd: Herd, kind: Action.Kind, by: User | None) -> Iterator[Recorder]:
    """Under the herd's lock, every decision that appears in it is ours."""
    with transaction.atomic():
        lock_herd(herd.pk)
        last = Decision.objects.aggregate(last=Max("pk", default=0))["last"]
        recorder = Recorder(Action(herd=herd, kind=kind, by=by))
        yield recorder
        made = Decision.objects.filter(pk__gt=last, sighting__herd=herd)
        recorder.action.decisions = list(made.values_list("pk", flat=True))
        recorder.finish()


def preview(operation: Callable[[], Action]) -> Action:
    """Does it and takes it back, so that a preview can't differ from the real thing."""
    with transaction.atomic():
        action = operation()
        transaction.set_rollback(True)
    action.pk = None
    return action


def last_of(herd: Herd, by: User | None, kind: Action.Kind | None = None) -> Action | None:
    action = (
        herd.actions.filter(by=by, undone_at=None, kind__in=[kind] if kind else Action.Kind.values)
        .defer("journal")
        .first()
    )
    return action if action and action.can_be_undone else None


def about(animal: Animal) -> QuerySet[Action]:
    return animal.herd.actions.filter(animals__contains=[animal.pk]).exclude(
        kind__in=[Action.Kind.REVIEW, Action.Kind.EVENT]
    )


def photos(count: int) -> str:
    return f"{count} photo{pluralize(count)}"


def require_right_to_undo(action: Action, user: User) -> None:
    """Whoever could have done it may undo it."""
    access.require(user, action.herd, Role.ANNOTATOR if action.is_about_photos else Role.MANAGER)


@transaction.atomic
def undo(action: Action, by: User | None) -> Action:
    lock_herd(action.herd_id)
    action.refresh_from_db()
    if action.undone_at:
        raise Conflict("That has been undone already.")
    if not action.can_be_undone:
        raise Conflict(f"Only the last {limits.RECOVERY_DAYS} days can be undone.")
    concerned = Animal.with_deleted.filter(pk__in=action.animals)
    if concerned.exclude(herd=action.herd_id).exists():
        raise Conflict("It can't be undone, because the animal has moved to another herd.")
    try:
        with transaction.atomic():
            _restore_records(action)
    except IntegrityError as error:
        raise Conflict("It can't be undone while another animal has one of its tags. Change that one first.") from error
    _restore_sightings(action, by)
    for animal in concerned.filter(pk__in=_created(action)):
        has_record = any(getattr(animal, name) for name in ledger.FIELDS if name not in ("tag", "name"))
        if has_record or animal.sightings.filter(status=Status.CONFIRMED).exists() or animal.events.exists():
            raise Conflict(CHANGED_SINCE.format(f"more has been recorded for {animal}"))
        for sighting in animal.sightings.filter(part_of=None):
            decisions.doubt(sighting, "The animal that it matched is no longer registered.")
    animals.follow_events(list(concerned.all()))
    if not action.is_about_photos:
        decisions.records_changed(action.herd)
    action.undone_at, action.undone_by = timezone.now(), by
    action.save()
    return action


def _created(action: Action) -> list[str]:
    return [
        pk
        for label, pk, name, before, _ in action.journal
        if (label, name) == (Animal._meta.label, "deleted_at") and before
    ]


def _restore_records(action: Action) -> None:
    """A field that has been edited since keeps its newer value."""
    for label, pk, name, before, after in reversed(action.journal):
        model = apps.get_model(label)
        field = next(field for field in model._meta.fields if field.attname == name)
        touched = {"changed_at": timezone.now()} if model is Animal else {}
        record = model._base_manager.filter(pk=pk)
        if name == "deleted_at":  # JSON rounds the time
            if (
                not record.filter(deleted_at__isnull=after is None).update(deleted_at=before, **touched)
                and model is Animal
            ):
                raise Conflict(CHANGED_SINCE.format("the animal has been merged or deleted"))
        else:
            record.filter(**{name: field.to_python(after)}).update(**{name: field.to_python(before)}, **touched)


def _restore_sightings(action: Action, by: User | None) -> None:
    losses, gains = [], set()
    for decision in Decision.objects.filter(pk__in=action.decisions).order_by("-pk"):
        sighting, before = Sighting.objects.get(pk=decision.sighting_id), decision.before
        if (sighting.status, sighting.animal_id) != (decision.status, decision.animal_id):
            # A passage that is taken away must not leave a person's decision, or its own parts, behind.
            is_built_on = action.kind == Action.Kind.PASSAGE and sighting.status in SETTLED_BY_PERSON
            if decision.status in SETTLED_BY_PERSON or is_built_on:
                raise Conflict(CHANGED_SINCE.format("one of its photos has been decided again"))
            if sighting.status in SETTLED_BY_PERSON:
                continue
        animal = before["animal_id"] and action.herd.animals.filter(pk=before["animal_id"]).first()
        if before["animal_id"] and not animal:
            raise Conflict(CHANGED_SINCE.format("the animal has been merged, deleted or moved"))
        parts = decisions.with_parts([sighting])
        losses += decisions.confirmed_among(parts)
        if animal:
            for part in parts:
                decisions.clear_the_photo_for(part, animal)
                gains.add((part.trait, animal))
        for name in ("is_held", "filed_under_id", "sampled_as_id"):
            setattr(sighting, name, before[name])
        recognizer = recognizers.lock(action.herd_id, sighting.trait)
        state = {name: before[name] for name in ("reason", "group", "status")}
        decisions.record(recognizer, sighting, Decision.Kind.UNDONE, animal, by, **state)
        if sighting.sampled_as_id:
            spot_checks.weigh(recognizer)
    decisions.follow_up(action.herd_id, losses)
    for trait, animal in gains:
        galleries.rebuild(recognizers.lock(action.herd_id, trait), animal)


def _gallery_sizes(animal: Animal) -> dict[str, int]:
    return dict(Gallery.objects.filter(animal=animal).values_list("encoder__trait", "size"))
