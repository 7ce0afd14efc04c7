"""Which photo each annotator gets next."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.models import Claim
from herd.errors import Conflict
from herd.herds import lock_herd
from herd.models import Batch, Herd, Media, User
from recognition import trainings
from recognition.models import Job, Label, Labeling, Training
from recognition.vision import variety

CLAIM_LASTS = timedelta(minutes=10)
CONSIDERED = 400  # of the open photos, and of the finished ones that they should differ from
DOUBT_OVER_NOVELTY = 3


@dataclass(frozen=True)
class Progress:
    finished: int
    open: int
    until_training: int
    has_detector: bool
    has_plateaued: bool
    training: Training | None


def progress(herd: Herd, trait: str) -> Progress:
    return Progress(
        finished=trainings.finished(herd, trait).count(),
        open=unfinished(herd, trait).count(),
        until_training=trainings.photos_until_next(herd, trait),
        has_detector=herd.recognizers.filter(trait=trait, detector__isnull=False).exists(),
        has_plateaued=trainings.has_plateaued(herd, trait),
        training=trainings.of_detectors(herd, trait).first(),
    )


def finished_by_each(herd: Herd, trait: str) -> list[tuple[str | None, int]]:
    counts = trainings.finished(herd, trait).values_list("finished_by__username").annotate(count=Count("pk"))
    return list(counts.order_by("-count"))


def traits_needing_boxes(herd: Herd, batch: Batch | None = None) -> list[str]:
    jobs = herd.jobs.filter(state=Job.State.NEEDS_BOX, **({"item__batch": batch} if batch else {}))
    return list(jobs.order_by("trait").values_list("trait", flat=True).distinct())


def unfinished(herd: Herd, trait: str, batch: Batch | None = None) -> QuerySet[Labeling]:
    labelings = herd.labelings.filter(trait=trait, finished_at=None)
    if batch is None:
        return labelings
    own = batch.items.values("media")
    return labelings.filter(Q(media__in=own) | Q(media__frame_of__in=own))


@transaction.atomic
def claim_next(
    herd: Herd, trait: str, user: User, count: int, batch: Batch | None = None, besides: Sequence[UUID] = ()
) -> list[Media]:
    """First those sent back. Then the most varied photos; once there is a detector, those it is least sure of."""
    lock_herd(herd.pk)
    free = unclaimed(herd, trait, user, batch).exclude(media__in=besides)
    chosen = list(free.exclude(sent_back="").values_list("media", flat=True)[:count])
    # Hashes are as good as shuffled, so ties give a sample of the whole herd and not of its first upload.
    candidates = free.filter(sent_back="", signature__isnull=False).order_by("-doubt", "media__sha256")
    if len(chosen) < count and (rows := list(candidates.values_list("media", "signature", "doubt")[:CONSIDERED])):
        others = herd.labelings.filter(trait=trait, signature__isnull=False)
        seen = [*others.filter(media__in=besides[-CONSIDERED:]), *others.exclude(finished_at=None)[:CONSIDERED]]
        picks = variety.most_useful(
            [bytes(signature or b"") for _, signature, _ in rows],
            [DOUBT_OVER_NOVELTY * doubt for *_, doubt in rows],
            [bytes(labeling.signature or b"") for labeling in seen],
            count - len(chosen),
        )
        chosen += [rows[index][0] for index in picks]
    return _claimed(chosen, user)


@transaction.atomic
def claim_surest(herd: Herd, trait: str, user: User, count: int, besides: Sequence[UUID] = ()) -> list[Media]:
    """The photos whose proposals are likeliest to need no correction."""
    lock_herd(herd.pk)
    has_boxes = Exists(Label.objects.filter(labeling=OuterRef("pk"), is_deleted=False))
    proposed = (
        unclaimed(herd, trait, user).filter(has_boxes, sent_back="", detector__isnull=False).exclude(media__in=besides)
    )
    return _claimed(list(proposed.order_by("doubt", "id").values_list("media", flat=True)[:count]), user)


@transaction.atomic
def claim(media: Media, user: User) -> None:
    """Also renews the user's own claim."""
    lock_herd(media.herd_id)
    if other := _others_claims(user).filter(media=media).select_related("user").first():
        raise Conflict(f"{other.user} is labeling this photo.")
    _claimed([media.pk], user)


def release(media_ids: Sequence[UUID], user: User) -> None:
    Claim.objects.filter(media__in=media_ids, user=user).delete()


def unclaimed(herd: Herd, trait: str, user: User, batch: Batch | None = None) -> QuerySet[Labeling]:
    return unfinished(herd, trait, batch).exclude(Exists(_others_claims(user).filter(media=OuterRef("media"))))


def _others_claims(user: User) -> QuerySet[Claim]:
    return Claim.objects.filter(until__gt=timezone.now()).exclude(user=user)


def _claimed(media_ids: list[UUID], user: User) -> list[Media]:
    claims = [Claim(media_id=media_id, user=user, until=timezone.now() + CLAIM_LASTS) for media_id in media_ids]
    Claim.objects.bulk_create(claims, update_conflicts=True, unique_fields=["media"], update_fields=["user", "until"])
    media = Media.objects.in_bulk(media_ids)
    return [media[media_id] for media_id in media_ids]
