"""Turns the matcher's verdicts into decisions, within the rules that no score may override."""

from uuid import UUID

from django.db import transaction

from herd.herds import lock_herd
from herd.models import Animal, User
from recognition import decisions, recognizers, spot_checks
from recognition.decisions import Kind
from recognition.models import NEVER_MATCHED, SETTLED_BY_PERSON, Job, Recognizer, Sighting, Status
from recognition.vision import matching
from recognition.worker import inquiring, strangers
from recognition.worker.matcher import Matcher, Verdict, one_verdict

PLAUSIBLE_AREA = 0.3  # of the largest box; smaller ones are animals in the background
CONTESTED = "Two animals in this picture look like {}."


def name_photo(matcher: Matcher, job: Job, sightings: list[Sighting], is_being_drawn: bool) -> str:
    """Decides the sightings that a job concerns. Returns a note for the uploader, if one is due."""
    note, subjects = "", []
    animal = job.item.animal and job.item.animal.survivor
    if animal and (animal.deleted_at or animal.herd_id != job.herd_id):
        note = f"Not enrolled: {animal} is no longer in this herd."
    elif animal and is_being_drawn:  # another animal's box may be about to follow
        note = f"It will be enrolled as {animal} when its boxes are finished."
    elif animal:
        subjects = _subjects(sightings)
        verdicts = [matcher.judge(sighting, matcher.probe(sighting)) for sighting in subjects]
        note = _enroll(job.trait, subjects, verdicts, animal, job.item.batch.created_by)
    for sighting in sightings:
        is_open = sighting.status not in SETTLED_BY_PERSON and sighting.matched_revision == NEVER_MATCHED
        if is_open and sighting not in subjects:
            identify(matcher, sighting)
    if job.priority == Job.Priority.CALLER_WAITS:
        inquiring.answer_checks(matcher, job.item, _subjects(sightings))
    return note


def identify(matcher: Matcher, sighting: Sighting) -> None:
    """Also decides the other traits of the same animal."""
    whole = sighting.part_of or sighting
    parts = decisions.with_parts([whole])
    herd = matcher.recognizer.herd
    matchers = [
        matcher if part.trait == sighting.trait else Matcher(recognizers.recognizer_for(herd, part.trait))
        for part in parts
    ]
    probes = [each.probe(part) for each, part in zip(matchers, parts, strict=True)]
    verdicts = [each.judge(part, probe) for each, part, probe in zip(matchers, parts, probes, strict=True)]
    verdict = verdicts[0] if len(parts) == 1 else one_verdict(verdicts, herd.animals.count())
    is_new_stranger = verdict.outcome == "new" and (whole.group is None or whole.matched_revision == NEVER_MATCHED)
    search = strangers.Search(matchers[0], whole, probes[0]) if is_new_stranger else None
    with transaction.atomic():
        lock_herd(herd.pk)
        companions = search.companions() if search else set()
        for each, part in zip(matchers[1:], parts[1:], strict=True):
            Sighting.objects.filter(pk=part.pk).update(matched_revision=each.recognizer.revision)
        _decide(matchers[0].recognizer, Sighting.objects.get(pk=whole.pk), verdict, companions)


def _decide(recognizer: Recognizer, sighting: Sighting, verdict: Verdict, companions: set[UUID]) -> None:
    if sighting.status in SETTLED_BY_PERSON or sighting.is_held:
        return
    has_decision = sighting.matched_revision != NEVER_MATCHED or sighting.animal_id
    _note_candidates(recognizer, sighting, verdict)
    kind, reason, animal = Kind(verdict.outcome), verdict.reason, None
    if kind == Kind.MATCH:
        best = recognizer.herd.animals.filter(pk=verdict.candidates[0][0]).first()
        if best is None:  # merged or deleted just now, so it is matched again
            kind, reason = Kind.UNSURE, matching.NOT_CLEAR
        elif recognizer.paused_reason and sighting.animal != best:
            kind, reason = Kind.UNSURE, spot_checks.PAUSED
        elif any(_is_contested(part, best) for part in decisions.with_parts([sighting])):
            kind, reason = Kind.UNSURE, CONTESTED.format(best)
        else:
            animal = best
    if has_decision and (kind, animal) == (sighting.status, sighting.animal):
        sighting.reason = reason
        sighting.save()
        decisions.share_with_parts(sighting)
    else:
        group = strangers.join(sighting, companions) if kind == Kind.NEW else None
        sighting.sampled_as = animal if animal and spot_checks.draws(recognizer) else None
        decisions.record(recognizer, sighting, kind, animal, reason=reason, group=group)


def _is_contested(sighting: Sighting, animal: Animal) -> bool:
    """One animal appears once per photo. When two boxes look like it, a person says which it is."""
    for other in decisions.neighbors(sighting):
        if other.animal_id == animal.pk and other.status == Status.MATCH:
            decisions.doubt(other, CONTESTED.format(animal))
        is_likely = other.status == Status.UNSURE and dict(other.candidates).get(str(animal.pk), 0) > 0.5
        if other.animal_id == animal.pk or is_likely:
            return True
    return False


def _subjects(sightings: list[Sighting]) -> list[Sighting]:
    """The sightings that the photo may have been taken of."""
    if whole := [each for each in sightings if each.crop.is_whole_photo and each.status != Status.DISCARDED]:
        return whole
    # A discarded subject still has its box, and must not make an animal in the background the subject.
    sightings = [sighting for sighting in sightings if sighting.crop.label_id] or sightings
    sizes = {each: each.crop.box.area * (each.span.upper - each.span.lower if each.span else 1) for each in sightings}
    least = PLAUSIBLE_AREA * max(sizes.values())
    return [sighting for sighting, size in sizes.items() if size >= least]


@transaction.atomic
def _enroll(trait: str, subjects: list[Sighting], verdicts: list[Verdict], animal: Animal, by: User | None) -> str:
    recognizer = recognizers.lock(animal.herd_id, trait)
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
        sighting.save()
        whole = sighting.part_of or sighting
        doubt = _doubt(len(subjects), verdict, animal)
        if not doubt and whole.is_held and whole.filed_under != animal:
            doubt = f"It was enrolled as {animal}, but a person has set it aside."
        if not doubt:
            decisions.confirm([sighting], animal, by, kind=Kind.ENROLLED)
        elif (whole.filed_under, whole.reason) != (animal, doubt):
            whole.is_held, whole.filed_under = True, animal
            decisions.record(recognizers.lock(whole.herd_id, whole.trait), whole, Kind.UNSURE, reason=doubt)
            if len(subjects) == 1 and verdict.is_sure_of_best and verdict.candidates[0][0] != animal.pk:
                inquiring.suspect(whole, animal.pk, verdict.candidates[0][0], is_misfiled=False)
        note = doubt
    return note


def _doubt(subjects: int, verdict: Verdict, animal: Animal) -> str:
    if subjects > 1:
        return f"It was enrolled as {animal}, but it shows several animals."
    if verdict.is_sure_of_best and verdict.candidates[0][0] != animal.pk:
        return f"It was enrolled as {animal}, but it matches {Animal.with_deleted.get(pk=verdict.candidates[0][0])}."
    return ""


def _note_candidates(recognizer: Recognizer, sighting: Sighting, verdict: Verdict) -> None:
    sighting.candidates = [[str(animal_id), confidence] for animal_id, confidence in verdict.candidates]
    sighting.matched_revision = recognizer.revision
