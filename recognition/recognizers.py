"""Which models are live for a herd's trait."""

from dataclasses import asdict

from django.db import transaction

from herd.models import Herd
from recognition.models import ModelVersion, Recognizer
from recognition.vision.specs import DETECTORS, ENCODERS, DetectorSpec, EncoderSpec


def recognizer_for(herd: Herd, trait: str) -> Recognizer:
    """A trait starts with the shipped models."""
    live = Recognizer.objects.select_related("herd", "encoder", "detector", "calibration").filter(
        herd=herd, trait=trait
    )
    if recognizer := live.first():
        return recognizer

    def version(kind: str, spec: DetectorSpec | EncoderSpec) -> ModelVersion:
        return ModelVersion.objects.create(herd=herd, trait=trait, kind=kind, name=spec.name, spec=asdict(spec))

    with transaction.atomic():
        Herd.objects.select_for_update(no_key=True).get(pk=herd.pk)
        if not live.exists():
            detector = version(ModelVersion.Kind.DETECTOR, DETECTORS[trait]) if trait in DETECTORS else None
            encoder = version(ModelVersion.Kind.ENCODER, ENCODERS[trait])
            Recognizer.objects.create(herd=herd, trait=trait, detector=detector, encoder=encoder)
    return live.get()


def lock(herd_id: int, trait: str) -> Recognizer:
    """Until the transaction ends, nobody else changes this trait's sightings and galleries."""
    live = Recognizer.objects.select_related("herd", "calibration").select_for_update(of=["self"], no_key=True)
    return live.get(herd=herd_id, trait=trait)
