"""Asking whether a photo shows a given animal, and looking for mistakes in the herd."""

from dataclasses import dataclass, field
from typing import IO
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from herd.errors import Refused
from herd.models import Animal, Herd, Trait, User
from recognition import queue, results, uploads
from recognition.models import IdentityCheck, Job, Recognizer, Status, Suspicion

MOST_SHOWN = 500  # suspicious photos


@transaction.atomic
def start_check(
    animal: Animal, path: str, file: IO[bytes], trait: str, cropped: bool, by: User | None
) -> IdentityCheck:
    """Without `trait`, by the surest one that the animal has photos of."""
    known = [each for each in Trait.values if animal.galleries.filter(encoder__trait=each).exists()]
    if not known or (trait and trait not in known):
        raise Refused(f"{animal} has no {f'{Trait(trait).label.lower()} ' if trait else ''}photo to compare with.")
    item = uploads.send_ahead(animal.herd, path, file, [trait or known[0]], cropped, by)
    if item.media and item.media.is_video:
        raise Refused("An identity check needs a photo, not a video.")
    return IdentityCheck.objects.create(herd=animal.herd, item=item, animal=animal, tag=animal.tag, by=by)


def up_to_date(check: IdentityCheck) -> IdentityCheck:
    """A photo in which nothing could be judged gets its answer here. It is never a no."""
    if check.answer == IdentityCheck.Answer.WAITING:
        (result,) = results.file_results([check.item])
        if result.state != Job.State.WAITING:
            unanswered = IdentityCheck.objects.filter(pk=check.pk, answer=IdentityCheck.Answer.WAITING)
            unanswered.update(answer=IdentityCheck.Answer.UNSURE, reason=result.reason)
            check.refresh_from_db()
    return check


@dataclass
class Finding:
    """Two animals that may be one, or photos of `animal` that may show `looks_like`."""

    is_duplicate: bool
    animal: Animal
    looks_like: Animal
    suspicions: list[Suspicion] = field(default_factory=list)

    @property
    def sighting_ids(self) -> list[UUID]:
        return [suspicion.sighting_id for suspicion in self.suspicions]


def is_checking_up(herd: Herd) -> bool:
    return herd.recognizers.filter(is_check_up_due=True).exists()


def start_check_up(recognizers: QuerySet[Recognizer]) -> None:
    """A worker searches the galleries that changed since the last time, when it has nothing else to do."""
    recognizers.update(is_check_up_due=True)
    for herd_id in set(recognizers.values_list("herd", flat=True)):
        queue.wake(herd_id)


def findings(herd: Herd) -> list[Finding]:
    pairs: dict[frozenset[Animal], list[Suspicion]] = {}
    related = _open(herd).select_related("animal", "looks_like").prefetch_related("sighting__crops")
    for suspicion in related.order_by("id")[:MOST_SHOWN]:
        pairs.setdefault(frozenset([suspicion.animal, suspicion.looks_like]), []).append(suspicion)
    found = []
    for suspicions in pairs.values():
        # One misfiled photo makes all the photos of its true animal look like the wrong one.
        misfiled = [each for each in suspicions if each.is_misfiled]
        first = misfiled[0] if misfiled else max(suspicions, key=lambda each: each.animal.created_at)
        own = [each for each in misfiled or suspicions if each.animal == first.animal]
        found.append(Finding(not misfiled, first.animal, first.looks_like, own))
    return sorted(found, key=lambda finding: (not finding.is_duplicate, finding.animal.tag))


def has_findings(herd: Herd) -> bool:
    return _open(herd).exists()


def dismiss(animal: Animal, other: Animal) -> None:
    """A person says that they are two animals, each with its own photos."""
    Suspicion.objects.filter(animal__in=[animal, other], looks_like__in=[animal, other]).update(is_dismissed=True)


def _open(herd: Herd) -> QuerySet[Suspicion]:
    is_held_back = Q(sighting__status=Status.UNSURE, sighting__filed_under=F("animal"))
    still_filed = Suspicion.objects.filter(Q(sighting__animal=F("animal")) | is_held_back, is_dismissed=False)
    one, other = OuterRef("animal"), OuterRef("looks_like")
    same_pair = Q(animal=one, looks_like=other) | Q(animal=other, looks_like=one)
    are_two = Exists(Suspicion.objects.filter(same_pair, is_dismissed=True, is_misfiled=False))
    still_filed = still_filed.filter(Q(is_misfiled=True) | ~are_two)
    return still_filed.filter(animal__herd=herd, animal__deleted_at=None, looks_like__deleted_at=None)
