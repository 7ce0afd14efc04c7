"""Reading what recognition found, in the forms that pages, API and commands share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from herd.models import BOXED_TRAITS, Animal, Batch, BatchItem
from recognition.models import CANDIDATES, Decision, Job, Sighting, Status, bulky_fields


class Candidate(NamedTuple):
    animal: Animal
    confidence: float


@dataclass
class FileResult:
    """A batch's file, with its sightings under the traits that were run on it."""

    item: BatchItem
    jobs: list[Job]
    sightings: list[Sighting] = field(default_factory=list)

    @property
    def state(self) -> str:
        states = {job.state for job in self.jobs}
        for state in (Job.State.WAITING, Job.State.FAILED):
            if state in states:
                return state
        if self.sightings:
            return Job.State.DONE
        if self.item.refusal or Job.State.REFUSED in states:
            return Job.State.REFUSED
        return Job.State.NEEDS_BOX if Job.State.NEEDS_BOX in states else Job.State.NOTHING_FOUND

    @property
    def trait_to_box(self) -> str | None:
        if self.item.media and self.item.media.is_video:
            return None
        boxable = [
            job for job in self.jobs if not job.cropped and job.trait in BOXED_TRAITS and job.state != Job.State.REFUSED
        ]
        return max(boxable, key=lambda job: job.state == Job.State.NEEDS_BOX).trait if boxable else None

    @property
    def reason(self) -> str:
        telling = [job for job in self.jobs if not self.sightings or job.state in (Job.State.DONE, Job.State.FAILED)]
        reasons = " ".join(dict.fromkeys(job.reason for job in telling if job.reason))
        was_discarded = self.state == Job.State.NOTHING_FOUND and not reasons
        return self.item.refusal or ("What was found has been discarded." if was_discarded else reasons)


def file_results(items: Iterable[BatchItem]) -> list[FileResult]:
    results = {item.pk: FileResult(item, []) for item in items}
    for job in Job.objects.filter(item__in=list(results)):
        results[job.item_id].jobs.append(job)
    found = Sighting.objects.filter(media__in={result.item.media_id for result in results.values()})
    by_photo: dict[tuple[object, str], list[Sighting]] = {}
    for sighting in detailed(found.exclude(status=Status.DISCARDED).order_by("span", "created_at")):
        by_photo.setdefault((sighting.media_id, sighting.trait), []).append(sighting)
    for result in results.values():
        result.sightings = [sighting for job in result.jobs for sighting in by_photo.get((job.media_id, job.trait), [])]
    return list(results.values())


def detailed(sightings: QuerySet[Sighting]) -> QuerySet[Sighting]:
    return sightings.select_related("animal", "media").prefetch_related("crops")


def candidates_of(sightings: Sequence[Sighting]) -> dict[Sighting, list[Candidate]]:
    """An animal that a person confirmed comes first, and is certain."""
    ids = {animal_id for sighting in sightings for animal_id, _ in sighting.candidates}
    animals = {str(pk): animal for pk, animal in Animal.objects.in_bulk(ids).items()}

    def ranked(sighting: Sighting) -> list[Candidate]:
        found = ((animals.get(animal_id), confidence) for animal_id, confidence in sighting.candidates)
        candidates = [Candidate(each, chance) for each, chance in found if each and each.herd_id == sighting.herd_id]
        if sighting.status == Status.MATCH and sighting.animal and sighting.animal not in dict(candidates):
            # It was registered from this photo, or merged with the animal that the photo matched.
            return [Candidate(sighting.animal, 1 - sum(chance for _, chance in candidates)), *candidates][:CANDIDATES]
        if sighting.status != Status.CONFIRMED or not sighting.animal:
            return candidates
        others = [Candidate(animal, 0.0) for animal, _ in candidates if animal != sighting.animal]
        return [Candidate(sighting.animal, 1.0), *others][:CANDIDATES]

    return {sighting: ranked(sighting) for sighting in sightings}


def lines(results: Sequence[FileResult]) -> list[dict[str, Any]]:
    """The output of `identify --json`: a line per sighting, or one for a file without any."""
    candidates = candidates_of([sighting for result in results for sighting in result.sightings])
    made: list[dict[str, Any]] = []
    for result in results:
        for sighting in result.sightings:
            made.append(line_of(result.item.path, sighting, candidates[sighting], result.reason * bool(sighting.span)))
        if not result.sightings:
            empty = dict.fromkeys(["trait", "box", "box_score", "sighting_id", "animal", "animal_id", "group"])
            outcome = {"decision": str(result.state), "reason": result.reason, "candidates": []}
            made.append({"file": result.item.path, **empty, **outcome})
    return made


def line_of(path: str, sighting: Sighting, candidates: list[Candidate], remark: str = "") -> dict[str, Any]:
    line = {
        "file": path,
        "trait": sighting.trait,
        "box": sighting.crop.corners,
        "box_score": sighting.crop.score,
        "decision": Status.MATCH.value if sighting.animal else sighting.status,
        "reason": f"{sighting.reason} {remark}".strip() or None,
        "sighting_id": str(sighting.part_of_id or sighting.pk),
        **_naming(sighting.animal),
        "group": sighting.group and str(sighting.group),
        "candidates": [{**_naming(animal), "confidence": chance} for animal, chance in candidates],
    }
    return line | ({"start": sighting.start, "end": sighting.end} if sighting.span else {})


def _naming(animal: Animal | None) -> dict[str, str | None]:
    return {"animal": animal.tag if animal else None, "animal_id": str(animal.pk) if animal else None}


def _has_job(*states: str) -> Exists:
    return Exists(Job.objects.filter(item=OuterRef("pk"), state__in=states))


def _has_sighting(batch: Batch, *statuses: str) -> Exists:
    return Exists(Sighting.objects.filter(media=OuterRef("media"), trait__in=batch.traits, status__in=statuses))


def file_kinds(batch: Batch) -> dict[str, Q]:
    """Ways to narrow a batch's files. A photo of several animals can be of several kinds."""
    waiting, failed, needs_box = (
        Q(_has_job(state)) for state in (Job.State.WAITING, Job.State.FAILED, Job.State.NEEDS_BOX)
    )
    shows_an_animal = _has_sighting(batch, Status.MATCH, Status.CONFIRMED, Status.UNSURE, Status.NEW)
    return {
        "waiting": waiting,
        "named": Q(_has_sighting(batch, Status.MATCH, Status.CONFIRMED)),
        "unsure": Q(_has_sighting(batch, Status.UNSURE)),
        "new": Q(_has_sighting(batch, Status.NEW)),
        "needs_box": needs_box,
        "unusable": ~waiting & ~needs_box & ~Q(shows_an_animal) | failed,
    }


def progress(batch: Batch) -> dict[str, int]:
    """How many files there are of each kind."""
    kinds = {"files": Q(), **file_kinds(batch)}
    return {kind: batch.items.filter(condition).count() for kind, condition in kinds.items()}


def decisions_in_full() -> QuerySet[Decision]:
    return Decision.objects.select_related("encoder", "by").defer(*bulky_fields("encoder"))


def with_decisions(sightings: QuerySet[Sighting], as_of: datetime | None = None) -> QuerySet[Sighting]:
    decisions = decisions_in_full().filter(created_at__lte=as_of) if as_of else decisions_in_full()
    return detailed(sightings).prefetch_related(Prefetch("decisions", decisions))


def history(animal: Animal, as_of: datetime | None = None) -> QuerySet[Sighting]:
    """Every sighting that is or ever was named as this animal, the latest first. With `as_of`, was at that time."""
    named = animal.decisions.all()
    if as_of:
        later = Decision.objects.filter(sighting=OuterRef("sighting"), pk__gt=OuterRef("pk"), created_at__lte=as_of)
        named = named.filter(~Exists(later), created_at__lte=as_of)
    return with_decisions(Sighting.objects.filter(herd=animal.herd_id, pk__in=named.values("sighting")), as_of)


def turn_back(sightings: Sequence[Sighting]) -> dict[Sighting, list[Candidate]]:
    """Shows each as the last of its loaded decisions left it, and saves nothing. Past candidates are not kept."""
    for sighting in sightings:
        last = [*sighting.decisions.all()][-1]
        sighting.status, sighting.reason, sighting.group = last.status, last.reason, None
        sighting.animal = Animal(pk=last.animal_id, tag=last.tag) if last.animal_id else None
    return {sighting: [] for sighting in sightings}
