"""Puts a detector's boxes on a photo, around what people have done to it."""

from django.db.models import Exists, OuterRef

from recognition.models import SETTLED_BY_PERSON, Crop, Label, Labeling, ModelVersion
from recognition.vision.boxes import Detection
from recognition.vision.specs import DetectorSpec

SAME_OBJECT = 0.4  # intersection over union


def propose(labeling: Labeling, detector: ModelVersion, hints: list[Detection]) -> None:
    """Replaces only proposals that no person has edited, deleted or reviewed. The caller holds the herd's lock."""
    spec = DetectorSpec(**detector.spec)
    still_open = Labeling.objects.filter(pk=labeling.pk, finished_at=None)
    if not still_open.update(detector=detector, doubt=_doubt(hints, spec)):
        return
    reviewed = Crop.objects.filter(label=OuterRef("pk"), sighting__status__in=SETTLED_BY_PERSON)
    labels = list(labeling.labels.annotate(is_reviewed=Exists(reviewed)))
    kept = [label for label in labels if label.is_touched or label.is_reviewed]
    replaceable = [label for label in labels if label not in kept and not label.is_deleted]
    added = []
    for box, score, outline in spec.accepted(hints):
        if any(box.iou(label.box) >= SAME_OBJECT for label in kept):
            continue
        fields = {"corners": list(box), "score": score, "polygon": [outline] if outline else None, "detector": detector}
        # Moving the old proposal, not making a new one, keeps its sighting's id.
        earlier = max(replaceable, key=lambda label: box.iou(label.box), default=None)
        if earlier and box.iou(earlier.box) >= SAME_OBJECT:
            replaceable.remove(earlier)
            Label.objects.filter(pk=earlier.pk).update(**fields)
        else:
            added.append(Label(labeling=labeling, **fields))
    Label.objects.bulk_create(added)
    Label.objects.filter(pk__in=[label.pk for label in replaceable]).update(is_deleted=True)


def _doubt(hints: list[Detection], spec: DetectorSpec) -> float:
    """High when scores lie near the threshold. Finding nothing is suspect too: people photograph animals."""
    margins = [abs(score - spec.threshold) / max(spec.threshold, 1 - spec.threshold) for _, score, _ in hints]
    doubt = 1 - sum(margins) / len(margins) if margins else 0
    return doubt if spec.accepted(hints) else max(doubt, 0.7)
