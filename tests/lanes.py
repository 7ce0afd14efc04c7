"""Composes videos of a lane from pictures of animals, and knows where each one is."""

from dataclasses import dataclass, field
from fractions import Fraction

import av
import cv2
import numpy as np

from recognition.vision.boxes import WHOLE, Box

RATE = 25
POSE_SECONDS = 0.3


@dataclass
class Walker:
    name: str
    pictures: list
    speed: float  # widths of the picture a second
    gap: float
    stops: list  # where, for how long, and whether it backs up
    side: float
    x: float = 0
    boxes: dict = field(default_factory=dict)  # by time


def lane(passages, seed, size=(960, 540), length=0.26, is_calm=False, drops=0.01):
    """Yields the time, the pixels and the walkers in view. `passages` are pairs of a name and its pictures.

    They walk in single file at their own pace, stop and back up. The light changes, and frames go missing.
    """
    rng, (width, height) = np.random.default_rng(seed), size
    floor = cv2.resize(
        rng.normal(105, 14, (27, 48, 1)) + rng.normal(0, 3, (27, 48, 3)), size, interpolation=cv2.INTER_CUBIC
    )
    floor[:, :: width // 24] *= 0.6
    for rail in (0.16, 0.84):
        floor[int(rail * height) : int(rail * height) + height // 60] = 185
    floor = floor.astype(np.uint8)

    def walker(name, pictures):
        scaled = [
            np.asarray(each.resize([round(side * length * width / max(each.size)) for side in each.size]))
            for each in pictures
        ]
        stops = [[rng.uniform(0.2, 0.9), rng.uniform(0.3, 2), rng.random() < 0.4]] * (
            not is_calm and rng.random() < 0.2
        )
        speed, gap = (0.5, 0.15) if is_calm else (rng.uniform(0.2, 0.7), rng.uniform(-0.01, 0.12))
        return Walker(name, scaled, speed, gap, stops, rng.uniform(0.46, 0.54), -length / 2)

    waiting, walking, number, dropped = (walker(*each) for each in passages), [], 0, 0
    coming = next(waiting, None)
    while coming or walking:
        time = number / RATE
        if coming and (not walking or walking[-1].x - length - coming.gap > coming.x):
            walking.append(coming)
            coming = next(waiting, None)
        for index, each in enumerate(walking):
            step = each.speed / RATE
            if each.stops and each.x >= each.stops[0][0]:
                _, seconds, backs_up = each.stops[0]
                step = -0.08 / RATE * backs_up
                each.stops = [[-1, seconds - 1 / RATE, backs_up]] * (seconds > 0)
            each.x = min(each.x + step, walking[index - 1].x - length - each.gap) if index else each.x + step
        walking = [each for each in walking if each.x < 1 + length / 2]
        number, dropped = number + 1, rng.integers(2, 8) if rng.random() < drops else max(0, dropped - 1)
        if dropped and number > 1:
            continue
        pixels, shown = floor.copy(), []
        for each in walking:
            picture = each.pictures[int(time / POSE_SECONDS) % len(each.pictures)]
            rows, columns = picture.shape[:2]
            left, top = round(each.x * width - columns / 2), round(each.side * height - rows / 2)
            if (start := max(0, left)) < (end := min(width, left + columns)):
                pixels[top : top + rows, start:end] = picture[:, start - left : end - left]
                each.boxes[time] = Box(start / width, top / height, end / width, (top + rows) / height).clipped_to(
                    WHOLE
                )
                shown.append(each)
        light = 1 if is_calm else 0.92 + 0.22 * np.sin(time / 3.1) + 0.08 * np.sin(time * 1.3)
        yield time, cv2.convertScaleAbs(pixels, alpha=light), shown


def write_video(path, frames, codec="libx264", options=None, metadata=None, **container):
    """Returns every walker that was seen."""
    walkers, stream = {}, None
    with av.open(str(path), "w", **container) as file:
        file.metadata.update(metadata or {})
        for time, pixels, shown in frames:
            if stream is None:
                stream = file.add_stream(codec, RATE, options or {"preset": "ultrafast", "crf": "20", "g": "25"})
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = round(time * RATE), Fraction(1, RATE)
            file.mux(stream.encode(frame))
            walkers |= {id(each): each for each in shown}
        file.mux(stream.encode())
    return list(walkers.values())


def owners(points, walkers):
    """For each point of a track, the index of the walker under it, or None."""

    def under(time, box):
        moment = round(time * RATE) / RATE
        overlap, index = max(
            (each.boxes[moment].iou(box) if moment in each.boxes else 0, i) for i, each in enumerate(walkers)
        )
        return index if overlap >= 0.4 else None

    return [under(point[0], Box(*point[1:5])) for point in points]
