"""Sets a sighting beside an animal's most alike reference, with what the two have in common."""

from dataclasses import dataclass

import numpy as np
from pgvector import HalfVector
from pgvector.django import CosineDistance

from herd.errors import Refused
from herd.models import Animal, Trait
from recognition import pictures
from recognition.models import Crop, Embedding, Sighting
from recognition.vision import agreement, patterns

REFERENCES_TRIED = 4
POINT_RADIUS = 0.012


@dataclass(frozen=True)
class Comparison:
    crop: Crop
    reference: Crop
    kind: str  # points, vein points or regions
    radius: float  # as a share of the picture's longer side
    pairs: list[agreement.Pair]


def compare(sighting: Sighting, animal: Animal) -> Comparison:
    if animal.herd_id != sighting.herd_id:
        raise Refused("That animal is in another herd.")
    crop = sighting.crop
    references = Crop.objects.filter(sighting__animal=animal, sighting__trait=sighting.trait, is_reference=True)
    references = references.exclude(pk=crop.pk).select_related("sighting__media").order_by("-sharpness")
    if own := crop.embeddings.filter(encoder__galleries__animal=animal).first():
        distance = CosineDistance("embeddings__vector", HalfVector(own.vector))
        references = references.filter(embeddings__encoder=own.encoder_id).order_by(distance)
    if not (nearest := list(references[:REFERENCES_TRIED])):
        raise Refused(f"{animal} has no other {Trait(sighting.trait).label.lower()} photo to compare with.")
    stored = Embedding.objects.filter(crop__in=[crop, *nearest], keypoints__isnull=False)
    points = {
        pk: patterns.load(sighting.trait, bytes(each or b"")) for pk, each in stored.values_list("crop", "keypoints")
    }
    ours = pictures.image_of(crop)

    def with_reference(reference: Crop) -> Comparison:
        theirs = pictures.image_of(reference)
        if {crop.pk, reference.pk} <= points.keys():
            here, there = points[crop.pk].agreeing(points[reference.pk]).T
            sides = points[crop.pk].as_fractions(here, ours.size), points[reference.pk].as_fractions(there, theirs.size)
            pairs = [tuple(row) for row in np.hstack(sides).astype(float).round(3).tolist()]
            return Comparison(
                crop, reference, "vein points" if sighting.trait == Trait.EAR else "points", POINT_RADIUS, pairs
            )
        pairs = agreement.agreeing_regions(ours, theirs, any_angle=sighting.trait == Trait.BODY)
        return Comparison(crop, reference, "regions", agreement.STEP / agreement.SIDE / 2, pairs)

    return max(map(with_reference, nearest), key=lambda comparison: len(comparison.pairs))
