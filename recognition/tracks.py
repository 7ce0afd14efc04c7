"""Passages: making them sightings, splitting and joining them, and listing them."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice
from typing import Any

from django.db.backends.postgresql.psycopg_any import NumericRange
from django.db.models import OuterRef, QuerySet, Subquery

from herd import files, storage, videos
from herd.errors import Conflict, Refused
from herd.models import Batch, BatchItem, Herd, Media, User
from recognition import actions, decisions, pictures, queue, recognizers, results
from recognition.actions import Recorder
from recognition.models import CANDIDATES, Action, Crop, Decision, Sighting, Status, Track
from recognition.vision.paths import VIEWS, Point

HANDOVER_SECONDS = 0.7  # for so long, a track that ends and the one that takes over may both be there
ROWS_AT_ONCE = 500
NO_CLEAR_VIEW = "It has no clear view of the animal."


def passages(herd: Herd) -> QuerySet[Sighting]:
    return herd.sightings.filter(span__isnull=False).exclude(status=Status.DISCARDED).order_by("seen_at", "id")


def span_of(points: Sequence[Sequence[float]]) -> NumericRange:
    return NumericRange(round(points[0][0] * 1000), round(points[-1][0] * 1000) + 1)


def create(media: Media, trait: str, points: Sequence[Point], setup: str = "", **fields: Any) -> Sighting:
    seen_at = media.seen_at + timedelta(seconds=points[0].time)
    sighting = Sighting.objects.create(
        herd_id=media.herd_id, media=media, trait=trait, seen_at=seen_at, span=span_of(points), **fields
    )
    Track.objects.create(sighting=sighting, points=list(points), setup=setup)
    return sighting


def split(sighting: Sighting, at: float, by: User | None) -> Action:
    """Both parts are matched anew: a name that it had may belong to either."""
    with actions.recording(sighting.herd, Action.Kind.PASSAGE, by) as recorder:
        (old,) = _current([sighting])
        points = [Point(*point) for point in old.track.points]
        parts = [point for point in points if point.time < at], [point for point in points if point.time >= at]
        if not all(parts):
            raise Refused(f"Choose a moment within the passage, which runs {_when(old)}.")
        _replace(recorder, [old], parts, "It was split.")
        recorder.action.summary = f"Split the passage {_when(old)} at {videos.clock(at)}. Both parts are matched anew."
    return recorder.action


def join(sightings: Sequence[Sighting], by: User | None) -> Action:
    """It keeps a name that a person gave to a part."""
    if len({(each.media_id, each.trait) for each in sightings}) != 1 or len(set(sightings)) < 2:
        raise Refused("Choose two or more passages of one video.")
    with actions.recording(sightings[0].herd, Action.Kind.PASSAGE, by) as recorder:
        parts, points = _current(sightings), list[Point]()
        for part in parts:
            own = [Point(*point) for point in part.track.points]
            if points and min(points[-1].time, own[-1].time) - own[0].time > HANDOVER_SECONDS:
                raise Refused("Those are in the picture at the same time, so they are two animals.")
            points += [point for point in own if not points or point.time > points[-1].time]
        names = {part.animal for part in parts if part.animal and part.status == Status.CONFIRMED}
        if len(names) > 1:
            raise Refused("Those are confirmed as different animals. Correct one first.")
        (joined,) = _replace(recorder, parts, [points], "It was joined with another passage.")
        for animal in names:
            decisions.confirm([joined], animal, by)
        recorder.action.summary = f"Joined {len(parts)} passages into one, {_when(joined)}."
    return recorder.action


def rows(herd: Herd, batch: Batch | None = None, video: Media | None = None) -> Iterator[Sequence[Any]]:
    ranks = [f"{name}_{rank}" for rank in range(1, CANDIDATES + 1) for name in ("candidate", "confidence")]
    yield ["file", "start", "end", "date", "time", "trait", "status", "tag", *ranks, "permanent_id", "sighting_id"]
    chosen = passages(herd).filter(media=video) if video else passages(herd)
    chosen = chosen.filter(media__in=batch.items.values("media")) if batch else chosen
    path = Subquery(BatchItem.objects.filter(media=OuterRef("media")).values("path")[:1])
    remaining = chosen.annotate(path=path).select_related("animal").iterator(ROWS_AT_ONCE)
    while some := list(islice(remaining, ROWS_AT_ONCE)):
        candidates = results.candidates_of(some)
        for each in some:
            local, animal = each.seen_at.astimezone(herd.zone), each.animal
            best = [cell for found, chance in candidates[each] for cell in (found.tag, round(chance, 4))]
            when = [each.start, each.end, local.date(), f"{local:%H:%M:%S}"]
            ranked = [*best, *[None] * (len(ranks) - len(best))]
            ids = [animal and str(animal.pk), str(each.pk)]
            yield [each.path, *when, each.trait, each.status, animal and animal.tag, *ranked, *ids]


def _current(sightings: Sequence[Sighting]) -> list[Sighting]:
    if not all(each.span for each in sightings):
        raise Refused("Only passages in a video can be split or joined.")
    found = passages(sightings[0].herd).filter(pk__in=[each.pk for each in sightings]).select_related("track", "animal")
    if len(found) != len(set(sightings)):
        raise Conflict("Someone else has changed that passage meanwhile. Look again.")
    return list(found)


def _replace(recorder: Recorder, old: list[Sighting], paths: Sequence[list[Point]], reason: str) -> list[Sighting]:
    """New sightings take the old ones' place, so that each history stays true and an undo is exact."""
    media, trait, by = old[0].media, old[0].trait, recorder.action.by
    recorder.concerns(*(each.animal for each in old))
    decisions.discard(old, by, overrule=True, reason=reason)
    for each in old:
        recorder.change(each.track, is_replaced=True)
    crops, made = list(Crop.objects.filter(sighting__in=old).select_related("sighting__media")), []
    for points in paths:
        sighting = create(media, trait, points, status=Status.DISCARDED)  # which is what an undo puts back
        sighting.track.is_replaced = True
        recorder.change(sighting.track, is_replaced=False)
        _give_crops(sighting, points, [crop for crop in crops if points[0].time <= (crop.at or 0) <= points[-1].time])
        decisions.record(recognizers.lock(media.herd_id, trait), sighting, Decision.Kind.UNSURE, by=by)
        made.append(sighting)
    queue.wake(media.herd_id)
    return made


def _give_crops(sighting: Sighting, points: list[Point], earlier: list[Crop]) -> None:
    """The worker embeds them when it matches the sighting."""
    for crop in sorted(earlier, key=lambda crop: (crop.flaw, -crop.score * crop.sharpness))[:VIEWS]:
        image = pictures.image_of(crop)
        crop.pk, crop.sighting, crop.is_reference = None, sighting, False
        crop.save()
        storage.share(pictures.crop_picture(crop, image))
    if not earlier:
        if sighting.media.is_dropped:
            raise Refused(files.DROPPED)
        best = max(points, key=lambda point: point.worth)
        flaw = "" if best.worth else NO_CLEAR_VIEW
        sighting.crops.create(at=best.time, corners=list(best.box), score=best.score, sharpness=best.worth, flaw=flaw)


def _when(sighting: Sighting) -> str:
    return f"from {videos.clock(sighting.start or 0)} to {videos.clock(sighting.end or 0)}"
