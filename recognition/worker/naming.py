"""Turns the matcher's verdicts into decisions, within the rules that no score may override."""

from django.db import transaction

from herd.models import Animal, User
from recognition import decisions, recognizers
from recognition.decisions import Kind
from recognition.models import NEVER_MATCHED, SETTLED_BY_PERSON, Job, Recognizer, Sighting, Status
from recognition.worker import strangers
from recognition.worker.matcher import Matcher, Verdict

PLAUSIBLE_AREA = 0.3  # of the largest box; smaller ones are animals in the background


def name_photo(matcher: Matcher, job: Job, sightings: list[Sighting]) -> str:
    """Decides the sightings that a job concerns. Returns a note for the uploader, if one is due."""
    note, subjects = "", []
    if animal := job.item.animal:
        subjects = _subjects(sightings)
        note = _enroll(matcher, subjects, animal, job.item.batch.created_by)
    for sighting in sightings:
        if sighting not in subjects and sighting.matched_revision == NEVER_MATCHED:
            identify(matcher, sighting)
    return note


def identify(matcher: Matcher, sighting: Sighting) -> None:
    probe = matcher.probe(sighting)
    verdict = matcher.judge(sighting, probe)
    is_new_stranger = verdict.outcome == "new" and sighting.group is None
    companions = strangers.companions(matcher, sighting, probe) if is_new_stranger else set()
    with transaction.atomic():
        recognizers.lock(sighting.herd_id, sighting.trait)
        sighting = Sighting.objects.get(pk=sighting.pk)
        if sighting.status in SETTLED_BY_PERSON or sighting.is_held:
            return
        recognizer, has_decision = matcher.recognizer, sighting.matched_revision != NEVER_MATCHED or sighting.animal_id
        _note_candidates(recognizer, sighting, verdict)
        kind, reason, animal = Kind(verdict.outcome), verdict.reason, None
        if kind == Kind.MATCH:
            animal = Animal.objects.get(pk=verdict.candidates[0][0])
            if contest := _contest(recognizer, sighting, animal):
                kind, reason, animal = Kind.UNSURE, contest, None
        if has_decision and (kind, animal) == (sighting.status, sighting.animal):
            sighting.reason = reason
            sighting.save()
        else:
            group = strangers.join(sighting, companions) if kind == Kind.NEW else None
            decisions.record(recognizer, sighting, kind, animal, reason=reason, group=group)


def _contest(recognizer: Recognizer, sighting: Sighting, animal: Animal) -> str:
    """One animal appears once per photo. When two boxes look like it, a person says which it is."""
    reason = f"Two animals in this photo look like {animal}."
    for other in decisions.neighbors(sighting):
        if other.animal_id == animal.pk and other.status == Status.MATCH:
            decisions.record(recognizer, other, Kind.UNSURE, reason=reason)
            return reason
        is_likely = other.status == Status.UNSURE and dict(other.candidates).get(str(animal.pk), 0) > 0.5
        if other.animal_id == animal.pk or is_likely:
            return reason
    return ""


def _subjects(sightings: list[Sighting]) -> list[Sighting]:
    """The sightings that the photo may have been taken of."""
    sightings = [sighting for sighting in sightings if sighting.status != Status.DISCARDED] or sightings
    largest = max(sighting.crop.box.area for sighting in sightings)
    return [sighting for sighting in sightings if sighting.crop.box.area >= PLAUSIBLE_AREA * largest]


def _enroll(matcher: Matcher, subjects: list[Sighting], animal: Animal, by: User | None) -> str:
    verdicts = [matcher.judge(sighting, matcher.probe(sighting)) for sighting in subjects]
    recognizer = recognizers.lock(animal.herd_id, matcher.recognizer.trait)
    if Sighting.objects.filter(
        media=subjects[0].media_id, trait=recognizer.trait, animal=animal, status=Status.CONFIRMED
    ).exists():
        return ""
    note = ""
    for sighting, verdict in zip(subjects, verdicts, strict=True):
        sighting.refresh_from_db()
        if sighting.status in SETTLED_BY_PERSON:
            settled = f"confirmed as {sighting.animal}" if sighting.animal else "discarded"
            note = note or f"Not enrolled as {animal}: this photo was {settled} before."
            continue
        _note_candidates(recognizer, sighting, verdict)
        if doubt := _doubt(len(subjects), verdict, animal):
            sighting.is_held, sighting.filed_under = True, animal
            decisions.record(recognizer, sighting, Kind.UNSURE, reason=doubt)
            note = doubt
        else:
            sighting.save()
            decisions.confirm([sighting], animal, by, kind=Kind.ENROLLED)
    return note


def _doubt(subjects: int, verdict: Verdict, animal: Animal) -> str:
    if subjects > 1:
        return f"It was enrolled as {animal}, but the photo shows several animals."
    if verdict.is_sure_of_best and verdict.candidates[0][0] != animal.pk:
        return f"It was enrolled as {animal}, but it matches {Animal.objects.get(pk=verdict.candidates[0][0])}."
    return ""


def _note_candidates(recognizer: Recognizer, sighting: Sighting, verdict: Verdict) -> None:
    sighting.candidates = [[str(animal_id), confidence] for animal_id, confidence in verdict.candidates]
    sighting.matched_revision = recognizer.revision
