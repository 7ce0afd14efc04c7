"""Answers identity checks, and searches galleries for animals registered twice and photos filed wrongly."""

import logging
from collections import Counter
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from herd.herds import lock_herd
from herd.models import Animal, BatchItem
from recognition.models import Gallery, IdentityCheck, Recognizer, Sighting, Suspicion
from recognition.worker.matcher import Matcher, Verdict

RULED_OUT = 0.01
Answer = IdentityCheck.Answer
logger = logging.getLogger(__name__)


def answer_checks(matcher: Matcher, item: BatchItem, subjects: list[Sighting]) -> None:
    for check in IdentityCheck.objects.filter(item=item, answer=Answer.WAITING):
        claimed = check.animal.survivor.pk
        verdicts = {each: matcher.judge(each, matcher.probe(each), claimed=claimed) for each in subjects}
        check.sighting = sighting = max(verdicts, key=lambda each: verdicts[each].chances.get(claimed, 0))
        check.confidence, check.model_version = verdicts[sighting].chances.get(claimed), matcher.recognizer.encoder.name
        check.answer, check.reason = _answer(verdicts[sighting], claimed)
        if sighting.crop.flaw:
            check.answer, check.reason = Answer.UNSURE, sighting.crop.flaw
        elif sighting.crop.is_reference and sighting.animal_id == claimed:
            check.answer, check.reason = Answer.UNSURE, "This very photo is one of its references. Take a new one."
        elif len(subjects) > 1:
            check.answer, check.reason = Answer.UNSURE, "The photo shows several animals. Take one of this one alone."
        check.save()


def _answer(verdict: Verdict, claimed: UUID) -> tuple[str, str]:
    if claimed not in verdict.chances:
        return Answer.UNSURE, "The animal has no reference photo any more."
    best = verdict.candidates[0][0]
    if best == claimed and verdict.outcome == "match":
        return Answer.YES, ""
    if best != claimed and verdict.is_sure_of_best and verdict.chances[claimed] < RULED_OUT:
        return Answer.NO, f"It matches {Animal.with_deleted.get(pk=best)}."
    if verdict.outcome == "new":
        return Answer.NO, "It matches no animal in the herd."
    return Answer.UNSURE, verdict.reason


def check_up(recognizer: Recognizer) -> bool:
    """Searches one gallery. Returns whether there was anything to do."""
    if not recognizer.is_check_up_due:
        return False
    changed = Gallery.objects.filter(encoder=recognizer.encoder_id, checked_revision__lt=F("revision"))
    if (gallery := changed.defer("center").first()) is None:
        Recognizer.objects.filter(pk=recognizer.pk).update(is_check_up_due=False, checked_up_at=timezone.now())
        return True
    Gallery.objects.filter(pk=gallery.pk).update(checked_revision=gallery.revision)
    try:
        _search(Matcher(recognizer), gallery.animal_id)
    except Exception:
        logger.exception("The gallery of %s could not be searched", gallery.animal_id)
    return True


def _search(matcher: Matcher, animal: UUID) -> None:
    """Matches each reference as if its animal were not in the herd."""
    own = Sighting.objects.filter(animal=animal, trait=matcher.recognizer.trait, crops__is_reference=True)
    probes = {sighting: matcher.probe(sighting) for sighting in own.prefetch_related("crops")}
    verdicts = {sighting: matcher.judge(sighting, probe, without=animal) for sighting, probe in probes.items()}
    rivals = {sighting: verdict.candidates[0][0] for sighting, verdict in verdicts.items() if verdict.is_sure_of_best}
    counts, found = Counter(rivals.values()), {}
    for sighting, rival in rivals.items():
        others = [probe for other, probe in probes.items() if other != sighting]
        is_misfiled = counts[rival] < len(probes) and not matcher.fits(probes[sighting], others, rival)
        # Matching points don't come by chance. One face in a hundred passes for another's.
        if is_misfiled or matcher.verifies or 2 * counts[rival] > len(probes):
            found[sighting] = rival, is_misfiled
    with transaction.atomic():
        lock_herd(matcher.recognizer.herd_id)
        Suspicion.objects.filter(sighting__in=probes.keys() - found.keys()).delete()
        for sighting, (rival, is_misfiled) in found.items():
            suspect(sighting, animal, rival, is_misfiled)


def suspect(sighting: Sighting, animal: UUID, looks_like: UUID, is_misfiled: bool) -> None:
    """What a person has dismissed stays dismissed."""
    Suspicion.objects.filter(sighting=sighting).exclude(animal=animal, looks_like=looks_like).delete()
    Suspicion.objects.update_or_create(
        sighting=sighting, animal_id=animal, looks_like_id=looks_like, defaults={"is_misfiled": is_misfiled}
    )
