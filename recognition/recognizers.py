"""Which models are live for a herd's trait."""

from dataclasses import asdict
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from herd.herds import lock_herd
from herd.models import Herd
from recognition.models import ModelVersion, Recognizer, bulky_fields
from recognition.vision.specs import DETECTORS, ENCODERS


def recognizer_for(herd: Herd, trait: str) -> Recognizer:
    """A trait starts with the shipped models."""
    live = _recognizers().filter(herd=herd, trait=trait)
    if recognizer := live.first():
        return recognizer

    with transaction.atomic():
        lock_herd(herd.pk)
        if not live.exists():
            shipped = partial(ModelVersion.objects.create, herd=herd, trait=trait, is_shipped=True)
            name, stock = ENCODERS[trait]
            encoder = shipped(kind=ModelVersion.Kind.ENCODER, name=name, spec=asdict(stock))
            detector = None
            if trait in DETECTORS:
                name, spec, photos = DETECTORS[trait]
                detector = shipped(kind=ModelVersion.Kind.DETECTOR, name=name, spec=asdict(spec), photos=photos)
            Recognizer.objects.create(herd=herd, trait=trait, detector=detector, encoder=encoder)
    return live.get()


def lock(herd_id: int, trait: str) -> Recognizer:
    lock_herd(herd_id)
    return _recognizers().get(herd=herd_id, trait=trait)


def _recognizers() -> QuerySet[Recognizer]:
    related = Recognizer.objects.select_related("herd", "encoder", "detector", "calibration")
    return related.defer(*bulky_fields("encoder", "detector"))
