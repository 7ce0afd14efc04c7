"""Scores a detector by COCO's rules."""

import contextlib
import io
from collections.abc import Sequence
from typing import TypedDict

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from recognition.vision.boxes import Box, Detection
from recognition.vision.specs import MOST_BOXES


class Report(TypedDict):
    photos: int
    boxes: int
    precision: float  # these two at IoU 0.5 and the detector's threshold
    recall: float
    ap50: float
    ap75: float
    ap50_95: float


def measure(found: Sequence[list[Detection]], truth: Sequence[list[Box]], threshold: float) -> Report:
    with contextlib.redirect_stdout(io.StringIO()):
        test = COCOeval(_dataset([[Detection(box, 1) for box in boxes] for boxes in truth]), _dataset(found), "bbox")
        test.params.maxDets, test.params.areaRng, test.params.areaRngLbl = [MOST_BOXES], [[0, 2]], ["all"]
        test.evaluate()
        test.accumulate()
    ap = test.eval["precision"].clip(0).mean(axis=(1, 2, 3, 4))  # by IoU, from 0.5 to 0.95
    is_hit = [
        bool(match)
        for photo in filter(None, test.evalImgs)
        for match, score in zip(photo["dtMatches"][0], photo["dtScores"], strict=True)
        if score >= threshold
    ]
    boxes = sum(map(len, truth))
    return Report(
        photos=len(truth),
        boxes=boxes,
        precision=sum(is_hit) / max(len(is_hit), 1),
        recall=sum(is_hit) / max(boxes, 1),
        ap50=float(ap[0]),
        ap75=float(ap[5]),
        ap50_95=float(ap.mean()),
    )


def quality(report: Report) -> float:
    """One figure to compare by. Not box tightness: an accepted proposal fits its own detector perfectly."""
    precision, recall = report["precision"], report["recall"]
    return (report["ap50"] + 2 * precision * recall / max(precision + recall, 1e-9)) / 2


def _dataset(photos: Sequence[list[Detection]]) -> COCO:
    boxes = [(photo, *detection) for photo, detections in enumerate(photos) for detection in detections]
    dataset = COCO()
    dataset.dataset = {
        "images": [{"id": photo} for photo in range(len(photos))],
        "categories": [{"id": 1}],
        "annotations": [
            {"id": number, "image_id": photo, "category_id": 1, "iscrowd": 0, "score": score, "area": box.area}
            | {"bbox": [box.x0, box.y0, box.width, box.height]}
            for number, (photo, box, score, _) in enumerate(boxes, 1)
        ],
    }
    dataset.createIndex()
    return dataset
