"""Starting and stopping a detector's training, and choosing which detector is live."""

import shutil
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from django.db import transaction
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.utils import timezone

from herd import files, storage
from herd.errors import Conflict, Refused
from herd.herds import lock_herd
from herd.models import BOXED_TRAITS, Herd, Trait, User
from herdid import paths
from recognition import queue, recognizers, uploads
from recognition.models import ACTIVE, WAITING, Job, Label, Labeling, ModelVersion, Recognizer, Sighting, Training
from recognition.vision.specs import COCO_CLASSES, DEFAULT_MINUTES, OUTLINING, RECIPES

FEWEST_PHOTOS = 3
TRAINS_ITSELF_AFTER = 10  # newly finished photos, or
TRAINS_ITSELF_AFTER_SHARE = 0.2  # this share of those it had, if that is more
NOTICEABLE_GAIN = 0.01
MOST_MINUTES = 7 * 24 * 60


def finished(herd: Herd, trait: str) -> QuerySet[Labeling]:
    return herd.labelings.filter(trait=trait, finished_at__isnull=False)


def dataset(herd: Herd, trait: str) -> QuerySet[Labeling]:
    """The finished photos, with `labels` holding their present boxes. In effect shuffled, and alike each time."""
    shown = Prefetch("labels", Label.objects.filter(is_deleted=False))
    return finished(herd, trait).select_related("media").prefetch_related(shown).order_by("media__sha256")


def of_detectors(herd: Herd, trait: str) -> QuerySet[Training]:
    return herd.trainings.filter(trait=trait, kind=ModelVersion.Kind.DETECTOR)


def detectors() -> QuerySet[ModelVersion]:
    versions = ModelVersion.objects.filter(kind=ModelVersion.Kind.DETECTOR).defer("trained_on", "tested_on")
    return versions.annotate(is_live=Exists(Recognizer.objects.filter(detector=OuterRef("pk")))).order_by("-id")


@transaction.atomic
def start(
    herd: Herd,
    trait: str,
    recipe: str = "quick",
    minutes: float = DEFAULT_MINUTES,
    weights: IO[bytes] | None = None,
    from_scratch: bool = False,
    add_unlabeled: bool = False,
    by: User | None = None,
) -> Training:
    """`weights` is a YOLO checkpoint to use in place of the hub's. An automatic training gives way to this one."""
    if recipe not in RECIPES:
        raise Refused(f"The recipes are {', '.join(RECIPES)}.")
    if trait not in BOXED_TRAITS:
        raise Refused("Ears are found by their glow, and need no detector.")
    check_minutes(minutes)
    if recipe == "coco" and not knows_species(herd, trait):
        raise Refused("COCO weights find only whole cattle, sheep and horses.")
    if recipe != "coco" and _with_boxes(herd, trait) < FEWEST_PHOTOS:
        raise Refused(f"Finish at least {FEWEST_PHOTOS} photos with a {Trait(trait).label.lower()} box first.")
    if recipe == "quick" and (weights or from_scratch or add_unlabeled):
        raise Refused("Starting weights and unlabeled photos are for the YOLO recipes.")
    if add_unlabeled and recipe.endswith(OUTLINING):
        raise Refused("Unlabeled photos have no outlines to learn from.")
    if from_scratch and (weights or recipe == "coco"):
        raise Refused("Choose either pretrained weights or random ones.")
    recognizers.recognizer_for(herd, trait)
    lock_herd(herd.pk)
    for other in _active(herd, trait):
        if not other.is_automatic:
            raise Conflict("A detector is being trained for that trait. Wait for it, or cancel it.")
        cancel(other)
    options: dict[str, Any] = {"minutes": minutes, "from_scratch": from_scratch, "add_unlabeled": add_unlabeled}
    return _queue(herd, trait, recipe=recipe, options=options | {"weights": weights and _keep(weights)}, created_by=by)


def check_minutes(minutes: float) -> None:
    if not 0 < minutes <= MOST_MINUTES:
        raise Refused(f"Give it more than 0 and at most {MOST_MINUTES:,} minutes.")


def start_if_due(herd: Herd, trait: str) -> None:
    """The caller holds the herd's lock."""
    if photos_until_next(herd, trait) == 0 and not _active(herd, trait) and _with_boxes(herd, trait) >= FEWEST_PHOTOS:
        recognizers.recognizer_for(herd, trait)
        _queue(herd, trait, recipe="quick", is_automatic=True)


def photos_until_next(herd: Herd, trait: str) -> int:
    last = of_detectors(herd, trait).exclude(recipe="coco").first()
    if last is None:
        return max(0, TRAINS_ITSELF_AFTER - finished(herd, trait).count())
    since = finished(herd, trait).filter(finished_at__gt=last.created_at).count()
    return max(0, max(TRAINS_ITSELF_AFTER, round(TRAINS_ITSELF_AFTER_SHARE * last.photos)) - since)


def try_pretrained(recognizer: Recognizer) -> None:
    """Once per herd, when its first photo needs a box. The caller holds the herd's lock."""
    herd, trait = recognizer.herd, recognizer.trait
    if knows_species(herd, trait) and not of_detectors(herd, trait).exists():
        _queue(herd, trait, recipe="coco", is_automatic=True)


def knows_species(herd: Herd, trait: str) -> bool:
    return trait == Trait.BODY and herd.species in COCO_CLASSES


def cancel(training: Training) -> None:
    if training.state == Training.State.QUEUED and (given := training.options.get("weights")):
        storage.remove(given_weights(given))
    active = Training.objects.filter(pk=training.pk, state__in=ACTIVE)
    active.update(state=Training.State.CANCELLED, message="It was cancelled.", changed_at=timezone.now())


@transaction.atomic
def make_live(detector: ModelVersion) -> None:
    """The photos that still wait for a box or a name get another look."""
    recognizer = recognizers.lock(detector.herd_id, detector.trait)
    recognizer.detector = detector
    recognizer.save(update_fields=["detector"])
    this_photo = {"media": OuterRef("media"), "trait": detector.trait}
    is_finished = Exists(Labeling.objects.filter(**this_photo, finished_at__isnull=False))
    is_unnamed = Exists(Sighting.objects.filter(**this_photo, status__in=WAITING))
    has_no_box = Q(state__in=[Job.State.WAITING, Job.State.NEEDS_BOX, Job.State.NOTHING_FOUND])
    jobs = Job.objects.filter(~is_finished, herd=detector.herd_id, trait=detector.trait, cropped=False)
    uploads.restart(jobs.filter(has_no_box | is_unnamed | Q(priority=Job.Priority.LABEL)))
    queue.wake(detector.herd_id)


def has_plateaued(herd: Herd, trait: str) -> bool:
    """Whether the last two rounds of labels each failed to improve the detector."""
    last = list(of_detectors(herd, trait).filter(state=Training.State.DONE, recipe="quick")[:3])
    are_rounds = len(last) == 3 and last[0].photos > last[1].photos > last[2].photos
    return are_rounds and all(training.gain is not None and training.gain < NOTICEABLE_GAIN for training in last[:2])


def given_weights(name: str) -> Path:
    return storage.fetched(paths.data_dir() / "models" / "given" / name)


def _active(herd: Herd, trait: str) -> QuerySet[Training]:
    return of_detectors(herd, trait).filter(state__in=ACTIVE)


def _with_boxes(herd: Herd, trait: str) -> int:
    return finished(herd, trait).filter(Exists(Label.objects.filter(labeling=OuterRef("pk"), is_deleted=False))).count()


def _queue(herd: Herd, trait: str, **fields: Any) -> Training:
    training = Training.objects.create(herd=herd, trait=trait, photos=finished(herd, trait).count(), **fields)
    queue.wake_trainer(training.pk)
    return training


def _keep(weights: IO[bytes]) -> str:
    name = f"{uuid4()}.pt"
    with files.writing(given_weights(name), durably=True) as file:
        shutil.copyfileobj(weights, file)
    return name
