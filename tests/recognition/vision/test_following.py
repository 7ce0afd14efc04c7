from dataclasses import dataclass

import numpy as np
import pytest
from PIL import Image

from recognition.vision import following
from recognition.vision.boxes import Box, Detection
from recognition.vision.following import Follower, Settings

PICTURE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (180, 320, 3), np.uint8))
TRACKERS = pytest.mark.parametrize("tracker", ["free", "lane-across"])


@dataclass
class Frame:
    time: float

    def image(self, long_side):
        return PICTURE


def follow(places_at, seconds, tracker="free", **settings):
    """`places_at` gives the middles of the animals at a time, or None for a dropped frame."""
    found, over = [], []
    follower = Follower(Settings("body", 0.4, tracker, **settings), lambda _: [found])
    for frame in (Frame(n / 25) for n in range(25 * seconds)):
        if (places := places_at(frame.time)) is not None and follower.wants(frame):
            boxes = (Box(x - 0.12, y - 0.1, x + 0.12, y + 0.1).clipped_to(following.WHOLE) for x, y in places)
            found[:] = [Detection(box, 0.9) for box in boxes if box.area > 0.01]
            over += follower.look([frame])
    return over + follower.finish(), follower


@TRACKERS
@pytest.mark.parametrize("direction", [1, -1])
def test_animals_that_touch_stop_and_back_up_keep_one_track_each(tracker, direction):
    def places_at(time):
        leader = np.interp(time, [0, 3, 5, 6, 11], [-0.1, 0.8, 0.8, 0.6, 1.8])
        return [(0.5 + direction * (leader - 0.23 * place - 0.5), 0.5) for place in range(3)]

    passages, _ = follow(places_at, 12, tracker)
    assert len(passages) == 3
    assert all(abs(each.points[-1].box.x0 - each.points[0].box.x0) > 0.7 for each in passages)


@TRACKERS
def test_missed_boxes_and_dropped_frames_break_no_track(tracker):
    passages, _ = follow(lambda t: [] if 1.5 < t < 2.2 else None if 3 < t < 3.7 else [(0.2 * t, 0.5)], 7, tracker)
    assert len(passages) == 1


def test_a_flicker_and_an_animal_outside_the_region_give_nothing_and_a_partial_one_is_counted():
    def places_at(time):
        return [(0.3 * time, 0.5), (0.3 * time, 0.12), (0.3 * time, 0.72), *[(0.9, 0.4)] * (1 < time < 1.3)]

    passages, follower = follow(places_at, 5, region=Box(0, 0.28, 1, 0.72), needs_whole_view=True)
    assert ([each.points[0].y0 for each in passages], follower.passed_over) == ([0.4], 1)
    assert len(passages[0].views) == following.VIEWS
    assert all(view.point.x0 > 0 and view.point.x1 < 1 for view in passages[0].views)


def test_an_animal_that_stays_is_named_from_time_to_time_and_holds_few_pictures(monkeypatch):
    monkeypatch.setattr(following, "LONGEST_SECONDS", 10)
    passages, _ = follow(lambda _: [(0.5, 0.5)], 25, "lane-across")
    assert [round(each.points[0].time) for each in passages] == [0, 10, 20]


def test_an_outline_blanks_what_lies_around_it():
    box, white = Box(0.2, 0.2, 0.6, 0.6), Image.new("RGB", (40, 40), "white")
    pixels = np.asarray(following.without_background(white, box, [0.2, 0.2, 0.6, 0.2, 0.2, 0.6]))
    assert (pixels[5, 5, 0], pixels[35, 35, 0]) == (255, 0)
