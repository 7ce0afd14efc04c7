"""Makes another encoder live: its vectors are made beside the old ones, and one transaction switches."""

import logging
from collections import defaultdict
from functools import partial

from django.db import OperationalError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from herd import storage
from herd.models import Animal, Herd
from recognition import decisions, galleries, recognizers, retrainings
from recognition.models import (
    WAITING,
    Crop,
    Decision,
    Embedding,
    Gallery,
    ModelVersion,
    Recognizer,
    Sighting,
    Training,
)
from recognition.vectors import packed, unpack
from recognition.worker import calibrating, encoders

CROPS_PER_STEP = 48
GALLERIES_AT_ONCE = 100
logger = logging.getLogger(__name__)


def is_due(herd: Herd) -> bool:
    unembedded = Crop.objects.filter(is_embedding_due=True, sighting__herd=herd)
    return herd.recognizers.filter(next_encoder__isnull=False).exists() or unembedded.exists()


def catch_up(herd: Herd) -> bool:
    """Returns whether there was anything to do. Only the worker that holds the herd switches, so no photo is midway."""
    for recognizer in herd.recognizers.filter(next_encoder__isnull=False)[:1]:
        assert recognizer.next_encoder
        try:
            _advance(recognizer, recognizer.next_encoder)
        except OperationalError:
            raise
        except Exception:
            logger.exception("%s could not go live", recognizer.next_encoder)
            Recognizer.objects.filter(pk=recognizer.pk).update(next_encoder=None)
            message = f"{recognizer.next_encoder} could not go live. See the worker's log."
            herd.trainings.filter(version=recognizer.next_encoder).update(
                state=Training.State.FAILED, went_live=False, message=message
            )
        return True
    return _embed_confirmed(herd)


def _advance(recognizer: Recognizer, encoder: ModelVersion) -> None:
    if (missing := _missing(encoder)).exists():
        encoders.embed_again(encoder, missing[:CROPS_PER_STEP])
        return
    fitted = calibrating.fit(recognizer, encoder)
    with transaction.atomic():
        live = recognizers.lock(recognizer.herd_id, recognizer.trait)
        if live.next_encoder_id != encoder.pk or missing.exists():  # a person has acted meanwhile
            return
        _move_galleries(live, encoder)
        if encoder.pk < live.encoder_id:
            _doubt_matches_of(live.encoder)
        live.previous_encoder, live.encoder, live.next_encoder = live.encoder, encoder, None
        live.paused_reason, live.spot_checks_since = "", timezone.now()  # the errors were another model's
        calibrating.install(live, fitted, recognizer.revision)
        _prune(live)


def _missing(encoder: ModelVersion) -> QuerySet[Crop]:
    crops = Crop.objects.filter(sighting__herd=encoder.herd_id, sighting__trait=encoder.trait)
    is_embedded = Exists(Embedding.objects.filter(crop=OuterRef("pk"), encoder=encoder))
    return crops.filter(Q(is_reference=True) | Q(sighting__status__in=WAITING), ~is_embedded)


def _move_galleries(live: Recognizer, encoder: ModelVersion) -> None:
    """They keep their references, so going back gives the earlier answers."""
    old = Gallery.objects.filter(encoder=live.encoder_id).defer("center")
    while some := list(old[:GALLERIES_AT_ONCE]):
        references = Embedding.objects.filter(
            encoder=encoder, crop__is_reference=True, crop__sighting__animal__in=[each.animal_id for each in some]
        )
        stored = defaultdict(list)
        for animal, vector in references.values_list("crop__sighting__animal", packed("vector")):
            stored[animal].append(vector)
        for each in some:
            center = unpack(stored[each.animal_id]).mean(axis=0)
            old.filter(pk=each.pk).update(encoder=encoder, center=center, revision=live.revision + 1)


def _doubt_matches_of(rolled_back: ModelVersion) -> None:
    made = Decision.objects.filter(encoder=rolled_back, kind=Decision.Kind.MATCH)
    decisions.match_again(Sighting.objects.filter(pk__in=made.values("sighting")))


def _prune(live: Recognizer) -> None:
    """Vectors can be made again, so only two encoders keep theirs."""
    others = retrainings.encoders().filter(herd=live.herd, trait=live.trait)
    others = others.exclude(pk=live.encoder_id).exclude(pk=live.previous_encoder_id or 0)
    Embedding.objects.filter(encoder__in=others.values("pk")).delete()
    for version in others.filter(is_shipped=False, is_pruned=False)[retrainings.KEPT_ENCODERS - 2 :]:
        ModelVersion.objects.filter(pk=version.pk).update(is_pruned=True)
        for path in (version.weights, version.rehearsal_weights):
            transaction.on_commit(partial(storage.remove, path))


def _embed_confirmed(herd: Herd) -> bool:
    """A match of an earlier encoder that a person has confirmed since belongs in the gallery too."""
    due = Crop.objects.filter(is_embedding_due=True, sighting__herd=herd)
    if (first := due.select_related("sighting").first()) is None:
        return False
    trait = first.sighting.trait
    crops = Crop.objects.filter(
        pk__in=list(due.filter(sighting__trait=trait).values_list("pk", flat=True)[:CROPS_PER_STEP])
    )
    try:
        encoders.embed_again(recognizers.recognizer_for(herd, trait).encoder, crops)
        with transaction.atomic():
            for animal in Animal.objects.filter(pk__in=crops.values("sighting__animal")):
                galleries.rebuild(recognizers.lock(herd.pk, trait), animal)
    except Exception:
        logger.exception("Confirmed crops could not be embedded")
    crops.update(is_embedding_due=False)
    return True
