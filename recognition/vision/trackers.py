"""Says which of a frame's boxes are which of the last frames' animals."""

from collections.abc import Sequence
from itertools import count
from types import SimpleNamespace
from typing import Any, Protocol, cast

import numpy as np
from scipy.optimize import linear_sum_assignment

from recognition.vision.boxes import Detection

LOOKS_PER_SECOND = 6
LOST_LOOKS = 9  # an animal that is missed for longer has left
AGILITY = 0.03  # of its size: how much an animal's pace may change from one look to the next
MATCH = 0.85  # one less the overlap, at most
EDGE_REACH = 0.8  # of an animal's length: how far its edges may move from one look to the next
SHORTEST = 0.2  # of the picture; one that is just entering is longer than its box


class Tracker(Protocol):
    def update(self, detections: Sequence[Detection], looks: float) -> dict[int, Detection]:
        """By track id. `looks` is the time since the last update: about 1, or more where frames were dropped."""
        ...

    def forget(self, track: int) -> None: ...


def tracker_for(kind: str, threshold: float) -> Tracker:
    if kind.startswith("lane"):
        return LaneTracker(int(kind == "lane-upright"), threshold)
    return FreeTracker(threshold)


class FreeTracker:
    """Ultralytics' BoT-SORT, without appearance. Boxes under the threshold keep a track alive, but start none."""

    def __init__(self, threshold: float) -> None:
        from recognition.vision import confined  # slow to import

        thresholds = {"track_high_thresh": threshold, "new_track_thresh": threshold, "track_low_thresh": 0}
        # Detectors' scores differ too much in scale to be mixed with the overlap.
        general = {"track_buffer": LOST_LOOKS, "match_thresh": MATCH, "fuse_score": False}
        unused = {"gmc_method": None, "with_reid": False, "proximity_thresh": 0, "appearance_thresh": 0}
        self._tracker = cast(Any, confined.BOTSORT(SimpleNamespace(**thresholds, **general, **unused)))
        self._overlap_costs = self._tracker.get_dists
        self._tracker.multi_predict, self._tracker.get_dists = self._predict, self._costs
        self._tracker.kalman_filter._std_weight_velocity = AGILITY  # its own is for 30 looks a second
        self._boxes, self._looks, self._usual_pace = confined.Boxes, 1.0, np.zeros(2)

    def update(self, detections: Sequence[Detection], looks: float) -> dict[int, Detection]:
        tracker, self._looks = self._tracker, min(looks, LOST_LOOKS)
        rows = np.array([[*(1000 * edge for edge in each.box), each.score, 0] for each in detections], np.float32)
        tracked = tracker.update(self._boxes(rows.reshape(-1, 6), (1000, 1000)))
        for track in tracker.tracked_stracks:
            if track.tracklet_len > 2:
                self._usual_pace += 0.05 * (track.mean[4:6] - self._usual_pace)
            elif track.start_frame == tracker.frame_id:  # in a lane, a newcomer walks like those before it
                track.mean[4:6] = self._usual_pace
        return {int(row[4]): detections[int(row[7])] for row in tracked}

    def forget(self, track: int) -> None:
        for pool in (self._tracker.tracked_stracks, self._tracker.lost_stracks):
            pool[:] = [each for each in pool if each.track_id != track]

    def _costs(self, tracks: list[Any], detections: list[Any]) -> np.ndarray:
        """A lost track's place is a guess, so it gets a box only if no followed one fits about as well."""
        costs = self._overlap_costs(tracks, detections)
        is_lost = np.array([track.end_frame < self._tracker.frame_id - 1 for track in tracks], bool)
        costs[is_lost] = np.maximum(costs[is_lost], (costs[is_lost] + MATCH) / 2)
        return costs

    def _predict(self, tracks: list[Any]) -> None:
        """Over the time that has really passed. A box that has grown need not go on growing."""
        kalman = self._tracker.kalman_filter
        kalman._motion_mat[[0, 1], [4, 5]] = self._looks
        for track in tracks:
            track.mean[6:] = 0
            track.mean, track.covariance = kalman.predict(track.mean, track.covariance)


class LaneTracker:
    """For single file (Mon et al. 2024): a box is the animal whose two edges along the lane were last near its own."""

    def __init__(self, axis: int, threshold: float) -> None:
        self._axis, self._threshold, self._ids = axis, threshold, count(1)
        self._last: dict[int, tuple[float, float, float]] = {}  # both edges, and the looks since

    def update(self, detections: Sequence[Detection], looks: float) -> dict[int, Detection]:
        aged = {track: (low, high, age + looks) for track, (low, high, age) in self._last.items()}
        self._last = {track: last for track, last in aged.items() if last[2] <= LOST_LOOKS}
        found = [each for each in detections if each.score >= self._threshold]
        edges = np.array([each.box[self._axis :: 2] for each in found]).reshape(-1, 2)
        last, tracks = np.array(list(self._last.values())).reshape(-1, 3), list(self._last)
        reach = EDGE_REACH * np.maximum(last[:, 1] - last[:, 0], SHORTEST) * np.sqrt(last[:, 2].clip(1))
        moved = np.abs(edges - last[:, None, :2]).max(axis=2)
        is_near = moved <= reach[:, None]
        # One that has just left must not take the box of the one behind it.
        pairs = zip(*linear_sum_assignment(np.where(is_near, moved + last[:, 2:], 1000)), strict=True)
        known = {int(column): tracks[row] for row, column in pairs if is_near[row, column]}
        tracked = {known.get(index) or next(self._ids): each for index, each in enumerate(found)}
        self._last |= {track: (each.box[self._axis], each.box[self._axis + 2], 0) for track, each in tracked.items()}
        return tracked

    def forget(self, track: int) -> None:
        self._last.pop(track, None)
