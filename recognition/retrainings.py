"""Starting an encoder's training, knowing when one is due, and choosing which encoder is live."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from herd.errors import Conflict, Refused
from herd.models import Herd, Trait, User
from recognition import queue, recognizers, trainings
from recognition.models import ACTIVE, Crop, Decision, Gallery, ModelVersion, Recognizer, Status, Training
from recognition.vision import recipes
from recognition.vision.specs import DEFAULT_MINUTES

FEWEST_ANIMALS = 8  # two play the strangers
FEWEST_PHOTOS = 40
MOST_FOR_CLASSIFIERS = 1000  # animals
DUE_AFTER_PHOTOS, DUE_AFTER_SHARE = 30, 0.15  # newly confirmed, or this share of those it had, if that is more
LEARNS_MOST = [Trait.FACE, Trait.BODY]  # muzzles and ears are told apart by their points, which need no training
KEPT_ENCODERS = 5  # trained ones, per trait


@dataclass(frozen=True)
class Due:
    trait: str
    is_first: bool
    animals: int
    photos: int


def teachable(herd: Herd, trait: str) -> QuerySet[Crop]:
    return Crop.objects.filter(sighting__herd=herd, sighting__trait=trait, sighting__status=Status.CONFIRMED, flaw="")


def of_encoders(herd: Herd, trait: str) -> QuerySet[Training]:
    return herd.trainings.filter(trait=trait, kind=ModelVersion.Kind.ENCODER)


def encoders() -> QuerySet[ModelVersion]:
    versions = ModelVersion.objects.filter(kind=ModelVersion.Kind.ENCODER).defer("trained_on", "tested_on", "animals")
    return versions.annotate(is_live=Exists(Recognizer.objects.filter(encoder=OuterRef("pk")))).order_by("-id")


def shortfall(herd: Herd, trait: str) -> str:
    """What the herd lacks before it can be trained on, if anything."""
    galleries = _galleries(herd, trait).filter(size__gte=2).values_list("size", flat=True)[:FEWEST_PHOTOS]
    if len(galleries) >= FEWEST_ANIMALS and sum(galleries) >= FEWEST_PHOTOS:
        return ""
    word = Trait(trait).label.lower()
    return (
        f"Retraining needs {FEWEST_ANIMALS} animals with several confirmed {word} photos each, {FEWEST_PHOTOS} in all."
    )


@transaction.atomic
def start(
    herd: Herd,
    trait: str,
    recipe: str = recipes.DEFAULT,
    minutes: float = DEFAULT_MINUTES,
    backbone: str = "",
    by: User | None = None,
    is_automatic: bool = False,
) -> Training:
    """An automatic training gives way to one that a person starts."""
    if recipe not in recipes.names_for(trait):
        raise Refused(f"The recipes are {', '.join(recipes.names_for(trait))}.")
    if backbone and recipe in recipes.FOR_EARS:
        raise Refused("That recipe has no network.")
    if backbone and not recipes.BACKBONE_NAME.fullmatch(backbone):
        raise Refused("Name the backbone as timm does, such as resnet34.tv_in1k.")
    trainings.check_minutes(minutes)
    if lack := shortfall(herd, trait):
        raise Refused(lack)
    if recipe != recipes.DEFAULT and _galleries(herd, trait).count() > MOST_FOR_CLASSIFIERS:
        raise Refused(f"The published recipes serve at most {MOST_FOR_CLASSIFIERS:,} animals.")
    if recognizers.lock(herd.pk, trait).next_encoder_id:
        raise Conflict("Another model is just going live. Try again in a minute.")
    for other in of_encoders(herd, trait).filter(state__in=ACTIVE):
        if not other.is_automatic:
            raise Conflict("That trait is being retrained. Wait for it, or cancel it.")
        trainings.cancel(other)
    training = Training.objects.create(
        herd=herd,
        trait=trait,
        kind=ModelVersion.Kind.ENCODER,
        recipe=recipe,
        options={"minutes": minutes, "backbone": backbone},
        photos=teachable(herd, trait).count(),
        created_by=by,
        is_automatic=is_automatic,
    )
    queue.wake_trainer(training.pk)
    return training


def due(herd: Herd, trait: str) -> Due | None:
    trained = of_encoders(herd, trait)
    if trait not in LEARNS_MOST or shortfall(herd, trait) or trained.filter(state__in=ACTIVE).exists():
        return None
    if (last := trained.filter(state=Training.State.DONE).defer("losses").first()) is None:
        return Due(trait, True, 0, 0)
    confirming = Decision.objects.filter(sighting__herd=herd, sighting__trait=trait, kind__in=Decision.CONFIRMING)
    since = confirming.filter(created_at__gte=last.started_at, sighting__status=Status.CONFIRMED)
    is_new = ~Exists(confirming.filter(animal=OuterRef("animal"), created_at__lt=last.started_at))
    counts = since.aggregate(
        photos=Count("sighting", distinct=True), animals=Count("animal", filter=Q(is_new), distinct=True)
    )
    is_due = counts["animals"] or counts["photos"] >= max(DUE_AFTER_PHOTOS, DUE_AFTER_SHARE * last.photos)
    return Due(trait, False, **counts) if is_due else None


@transaction.atomic
def make_live(encoder: ModelVersion) -> None:
    """A worker makes the vectors that it lacks, then switches. Until then the live one answers."""
    recognizer = recognizers.lock(encoder.herd_id, encoder.trait)
    if encoders().filter(pk=encoder.pk, is_pruned=True).exists():
        raise Refused(f"{encoder} was not kept, so it can't go live.")
    recognizer.next_encoder = None if encoder.pk == recognizer.encoder_id else encoder
    recognizer.save(update_fields=["next_encoder"])
    queue.wake(encoder.herd_id)


def roll_back(herd: Herd, trait: str) -> ModelVersion:
    if (previous := recognizers.recognizer_for(herd, trait).previous_encoder) is None:
        raise Refused("No other model has been live for that trait.")
    make_live(previous)
    return previous


def _galleries(herd: Herd, trait: str) -> QuerySet[Gallery]:
    return Gallery.objects.filter(encoder__herd=herd, encoder__trait=trait)
