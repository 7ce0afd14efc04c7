"""Follows animals through a video, keeping only the best few views of each."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import inf
from typing import NamedTuple, Protocol

from PIL import Image, ImageDraw

from recognition.vision import quality, trackers, variety
from recognition.vision.boxes import ENOUGH_PIXELS, WHOLE, Box, Detection, shrunk
from recognition.vision.paths import VIEWS, Point
from recognition.vision.trackers import LOOKS_PER_SECOND, LOST_LOOKS

POOL = 10  # views kept while it passes
FEWEST_LOOKS = 3  # a box that is seen less is a flicker
LONGEST_SECONDS = 900  # an animal that stays in view is named, and then followed anew
LOOK_PIXELS, DETAIL_PIXELS = 960, 1920
KEPT_PIXELS = 448
BORDER = 0.004  # of the picture; a box this near its edge is cut by it
IN_REGION, WHOLLY_IN_REGION = 0.3, 0.9  # of a box's area
RESUMED_WITHIN = 0.5
WORTH_OVER_NOVELTY = 0.4


class Frame(Protocol):
    time: float

    def image(self, long_side: int) -> Image.Image: ...


class View(NamedTuple):
    point: Point
    image: Image.Image
    quality: quality.Quality
    is_whole: bool
    signature: bytes


@dataclass
class Passage:
    points: list[Point] = field(default_factory=list)
    views: list[View] = field(default_factory=list)  # once it is over, the best first

    def distance_to(self, point: Point) -> float:
        """In its own lengths, from anywhere between having stopped and having walked on."""
        earlier, last = self.points[-3:][0], self.points[-1]
        pace = (last.middle - earlier.middle) / (last.time - earlier.time or 1)
        reached = (last.middle + share * pace * (point.time - last.time) for share in (0, 0.5, 1, 1.5))
        return min(abs(point.middle - each) for each in reached) / max(last.box.width, last.box.height)

    @property
    def is_leaving(self) -> bool:
        """It is cut by an edge that it has been walking toward."""
        earlier, last = self.points[-LOST_LOOKS:][0].box, self.points[-1].box
        for axis, length in enumerate([last.width, last.height]):
            step = (last[axis] + last[axis + 2] - earlier[axis] - earlier[axis + 2]) / 2
            if abs(step) > length / 2 and (last[axis + 2] > 1 - BORDER if step > 0 else last[axis] < BORDER):
                return True
        return False


@dataclass(frozen=True)
class Settings:
    trait: str
    threshold: float
    tracker: str = "free"
    region: Box = WHOLE
    needs_whole_view: bool = False
    blanks_background: bool = False


class Follower:
    def __init__(self, settings: Settings, find: Callable[[Sequence[Image.Image]], list[list[Detection]]]) -> None:
        self.settings, self._find = settings, find
        self._tracker = trackers.tracker_for(settings.tracker, settings.threshold)
        self._open: dict[int, Passage] = {}
        self._asked, self._looked, self._looks = -1, 0.0, 0
        self.passed_over = 0

    @property
    def open_since(self) -> float | None:
        """When the earliest animal that is still in view came."""
        return min((passage.points[0].time for passage in self._open.values()), default=None)

    def wants(self, frame: Frame) -> bool:
        """Ask once for each frame."""
        is_due, self._asked = _tick(frame.time) > self._asked, _tick(frame.time)
        return is_due

    def look(self, frames: Sequence[Frame]) -> list[Passage]:
        """Returns the passages that are over."""
        images, over = [frame.image(LOOK_PIXELS) for frame in frames], []
        for frame, image, found in zip(frames, images, self._find(images) if images else [], strict=True):
            tick, region, looks = (
                _tick(frame.time),
                self.settings.region,
                (frame.time - self._looked) * LOOKS_PER_SECOND,
            )
            self._looked, self._looks = frame.time, self._looks + 1
            over += self._close(
                track
                for track, passage in self._open.items()
                if tick - _tick(passage.points[-1].time) > LOST_LOOKS
                or frame.time - passage.points[0].time > LONGEST_SECONDS
            )
            inside = [each for each in found if each.box.clipped_to(region).area >= IN_REGION * each.box.area]
            tracked, detailed = self._tracker.update(inside, looks), cache(frame.image)
            for track, detection in tracked.items():
                others = [each.box for other, each in tracked.items() if other != track]
                is_small = _long_side(detection.box, image) < ENOUGH_PIXELS and max(image.size) == LOOK_PIXELS
                view = self._view(frame.time, detailed(DETAIL_PIXELS) if is_small else image, detection, others)
                if track not in self._open:
                    self._open[track] = self._interrupted(view.point, tracked) or Passage()
                passage = self._open[track]
                passage.points.append(view.point)
                passage.views.append(view)
                if len(passage.views) >= 2 * POOL:
                    passage.views = _best(passage.views, POOL)
            # One that has walked out of the picture must not take over the one behind it.
            over += self._close(track for track, each in self._open.items() if track not in tracked and each.is_leaving)
        return over

    def finish(self) -> list[Passage]:
        return self._close(self._open)

    def _interrupted(self, point: Point, tracked: Container[int]) -> Passage | None:
        """An animal doesn't appear in the middle of the picture. If one was just lost near there, it is that one."""
        lost = {track: each.distance_to(point) for track, each in self._open.items() if track not in tracked}
        if _is_cut(point.box) or min(lost.values(), default=inf) > RESUMED_WITHIN:
            return None
        self._tracker.forget(track := min(lost, key=lost.__getitem__))
        return self._open.pop(track)

    def _close(self, tracks: Iterable[int]) -> list[Passage]:
        over = []
        for track in list(tracks):
            self._tracker.forget(track)
            passage = self._open.pop(track)
            sure = sum(point.score >= self.settings.threshold for point in passage.points)
            if sure < min(FEWEST_LOOKS, self._looks):
                continue
            passage.views = _best(passage.views, VIEWS)
            if self.settings.needs_whole_view and not passage.views[0].is_whole:
                self.passed_over += 1
            else:
                over.append(passage)
        return over

    def _view(self, time: float, image: Image.Image, detection: Detection, others: list[Box]) -> View:
        box, settings = detection.box, self.settings
        crop = box.cut_from(image)
        judged = quality.assess(crop, settings.trait)
        is_whole = not _is_cut(box) and box.clipped_to(settings.region).area >= WHOLLY_IN_REGION * box.area
        covered = max((box.clipped_to(other).area / box.area for other in others), default=0)
        detail = min(1, judged.sharpness) * min(1, max(crop.size) / ENOUGH_PIXELS)
        worth = detection.score * detail**0.5 * (1 - covered) * (1 if is_whole else 0.2) * (not judged.flaw)
        if settings.blanks_background and detection.outline:
            crop = without_background(crop, box, detection.outline)
        crop = shrunk(crop, KEPT_PIXELS)
        point = Point(time, *(round(float(value), 4) for value in (*box, detection.score, worth)))
        return View(point, crop, judged, is_whole, variety.signature(crop))


def without_background(crop: Image.Image, box: Box, outline: Sequence[float]) -> Image.Image:
    corners = (Box(x, y, x, y).seen_through(box) for x, y in zip(outline[::2], outline[1::2], strict=True))
    mask = Image.new("1", crop.size)
    ImageDraw.Draw(mask).polygon([(each.x0 * crop.width, each.y0 * crop.height) for each in corners], fill=1)
    return Image.composite(crop, Image.new("RGB", crop.size), mask)


def _best(views: list[View], count: int) -> list[View]:
    """Good and varied. Cut or flawed ones count only where there are no others."""
    grade = max((view.is_whole, not view.quality.flaw) for view in views)
    views = [view for view in views if (view.is_whole, not view.quality.flaw) == grade]
    most = max(view.point.worth for view in views) or 1
    bonus = [WORTH_OVER_NOVELTY * view.point.worth / most for view in views]
    return [views[index] for index in variety.most_useful([view.signature for view in views], bonus, [], count)]


def _is_cut(box: Box) -> bool:
    return box != WHOLE and (min(box.x0, box.y0) < BORDER or max(box.x1, box.y1) > 1 - BORDER)


def _tick(time: float) -> int:
    return int(time * LOOKS_PER_SECOND + 0.01)


def _long_side(box: Box, image: Image.Image) -> float:
    return max(box.width * image.width, box.height * image.height)
