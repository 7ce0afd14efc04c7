"""Runs a detector's training: holds photos out, trains, tests, and goes live if better."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain

from django.db import transaction
from PIL import Image

from herd import files
from herd.errors import Refused
from herdid import paths
from recognition import recognizers, trainings
from recognition.models import Labeling, ModelVersion, Training
from recognition.vision import detector_metrics, detector_training
from recognition.vision.backbones import Weights
from recognition.vision.detector_metrics import Report
from recognition.vision.detector_views import Labeled
from recognition.vision.specs import COCO_CLASSES, DetectorSpec, WeightsUnavailable
from recognition.worker import detectors
from recognition.worker.lessons import Lesson

HELD_OUT_SHARE = 0.2
MOST_HELD_OUT = 60
MOST_FOR_QUICK = 500
MOST_UNLABELED = 2000
SAME_QUALITY = 0.02
LEAST_QUALITY = 0.25  # below this, photos are better left waiting than reported empty
NO_COCO = "YOLO's COCO weights could not be downloaded."


@dataclass
class Candidate:
    spec: DetectorSpec
    weights: Weights
    trained_on: list[Labeling]
    report: Report | None


class DetectorLesson(Lesson):
    def __init__(self, training: Training) -> None:
        super().__init__(training)
        self._remark = ""
        self._live = recognizers.recognizer_for(training.herd, training.trait).detector
        self._all = list(trainings.dataset(training.herd, training.trait))
        self._test = _held_out(self._all, self._live)
        tested = set(self._test)
        self._rest = [labeling for labeling in self._all if labeling not in tested]

    def give(self) -> None:
        training = self._training
        if training.recipe != "coco" and not any(labeling.labels.all() for labeling in self._rest):
            raise Refused("Too few finished photos have a box.")
        candidate = {"quick": self._quick, "coco": self._pretrained}.get(training.recipe, self._yolo)()
        gain, live_report = None, self._live_report()
        if candidate.report and live_report:
            gain = detector_metrics.quality(candidate.report) - detector_metrics.quality(live_report)
        is_better = self._live is None or (gain is None and not training.is_automatic)
        if self._live and gain is not None:
            # A few photos can't separate close detectors. Then the one that has seen more is the better bet.
            has_seen_more = len(candidate.trained_on) > self._live.photos
            is_better = gain > -SAME_QUALITY if has_seen_more else gain > SAME_QUALITY
        if candidate.report and detector_metrics.quality(candidate.report) < LEAST_QUALITY:
            is_better = False
        self._conclude(candidate, gain, is_better)

    def _quick(self) -> Candidate:
        rest = self._rest[:MOST_FOR_QUICK]
        taught = list(_photos(rest))
        spec = detector_training.plan(taught)
        stages = detector_training.train_in_stages(
            spec, taught, list(_photos(self._test)), paths.weights_dir(), self._report_progress
        )
        report = self._measure(detectors.build(spec, next(stages)))
        return Candidate(spec, next(stages), rest + self._test, report)

    def _yolo(self) -> Candidate:
        from recognition.vision import yolo

        training = self._training
        start: Weights = {}
        if checkpoint := not training.options["from_scratch"] and self._checkpoint(training.recipe):
            recipe, start, _ = checkpoint
            if recipe != training.recipe:
                raise Refused(f"That checkpoint is {recipe}. Choose that recipe.")
        elif not training.options["from_scratch"]:
            self._remark = f" {NO_COCO} It started from random weights."
        spec = yolo.plan(training.recipe, list(_photos([each for each in self._rest if each.labels.all()][:50])))
        taught = self._rest
        if spec.outlines:  # a box among outlines would teach that the floor is part of the animal
            taught = [each for each in taught if all(label.polygon for label in each.labels.all())]
            if not any(each.labels.all() for each in taught):
                raise Refused("That recipe learns from outlines. Import a dataset with polygons first.")
        photos = chain(_photos(taught), self._machine_labeled() if training.options["add_unlabeled"] else ())
        weights = yolo.train(spec, photos, start, training.options["minutes"], self._report_progress)
        return Candidate(spec, weights, taught, self._measure(detectors.build(spec, weights)))

    def _pretrained(self) -> Candidate:
        if (checkpoint := self._checkpoint("yolo11n")) is None:
            raise Refused(f"{NO_COCO} Give a checkpoint file, or teach a detector by drawing boxes on ten photos.")
        recipe, weights, classes = checkpoint
        if classes != 80:
            raise Refused("That checkpoint does not have COCO's 80 classes.")
        species = (COCO_CLASSES[self._training.herd.species],)
        spec = replace(DetectorSpec(recipe, 640, 640, threshold=0.4), classes=species, class_count=classes)
        return Candidate(spec, weights, [], self._measure(detectors.build(spec, weights)))

    def _checkpoint(self, recipe: str) -> tuple[str, Weights, int] | None:
        from recognition.vision import yolo

        if given := self._training.options.get("weights"):
            return yolo.read_checkpoint(trainings.given_weights(given))
        try:
            path = yolo.hub_checkpoint(recipe, paths.weights_dir())
        except WeightsUnavailable:
            return None
        return yolo.read_checkpoint(path)

    def _machine_labeled(self) -> Iterator[Labeled]:
        herd, trait = self._training.herd, self._training.trait
        quick = (
            ModelVersion.objects.filter(herd=herd, trait=trait, spec__recipe="quick").order_by("photos", "id").last()
        )
        if quick is None:
            raise Refused("Train the quick detector first: it labels the other photos.")
        finder = detectors.load(quick)
        for labeling in herd.labelings.filter(trait=trait, finished_at=None).select_related("media")[:MOST_UNLABELED]:
            image = _image(labeling)
            self._report_progress(0)
            if boxes := [box for box, *_ in finder.spec.accepted(finder.find([image])[0])]:
                yield Labeled(image, boxes)

    def _measure(self, finder: detectors.Finder) -> Report | None:
        if not any(labeling.labels.all() for labeling in self._test):
            return None
        found, truth = zip(*((finder.find([image])[0], boxes) for image, boxes, _ in _photos(self._test)), strict=True)
        return detector_metrics.measure(found, truth, finder.spec.threshold)

    def _live_report(self) -> Report | None:
        if self._live is None:
            return None
        has_seen_them = not set(self._live.trained_on).isdisjoint(labeling.media_id for labeling in self._test)
        return self._live.report if has_seen_them else self._measure(detectors.load(self._live))

    @transaction.atomic
    def _conclude(self, candidate: Candidate, gain: float | None, is_better: bool) -> None:
        herd, trait = self._training.herd, self._training.trait
        training = self._locked()
        version = self._new_version(
            candidate.weights,
            spec=asdict(candidate.spec),
            photos=len(candidate.trained_on),
            trained_on=[labeling.media_id for labeling in candidate.trained_on],
            tested_on=[labeling.media_id for labeling in self._test],
            report=candidate.report,
        )
        if is_better:
            trainings.make_live(version)
            verdict = "is live"
        elif self._live:
            verdict = f"is no better than {self._live}, which stays live"
        else:
            verdict = "finds too little to go live. It needs more finished photos, or more time"
        training.photos = len(self._all)
        self._finish(training, version, f"{version} {verdict}.{self._remark}", is_better, gain)
        trainings.start_if_due(herd, trait)


def _held_out(finished: list[Labeling], live: ModelVersion | None) -> list[Labeling]:
    """Photos that the live detector has not seen either. If there are too few, those that it was tested on."""
    wanted = min(MOST_HELD_OUT, max(1, round(HELD_OUT_SHARE * len(finished))))
    seen, tested = (set(live.trained_on), set(live.tested_on)) if live else (set(), set())
    unseen = [labeling for labeling in finished if labeling.media_id not in seen]
    if len(unseen) < min(wanted, 5) and (again := [labeling for labeling in finished if labeling.media_id in tested]):
        return again
    first_with_a_box = [labeling for labeling in unseen if labeling.labels.all()][:1]
    return list(dict.fromkeys(first_with_a_box + unseen))[:wanted]


def _photos(labelings: list[Labeling]) -> Iterator[Labeled]:
    for labeling in labelings:
        shown = labeling.labels.all()
        outlines = [max(label.polygon, key=len) for label in shown if label.polygon]
        yield Labeled(_image(labeling), [label.box for label in shown], outlines)


def _image(labeling: Labeling) -> Image.Image:
    with Image.open(files.preview(labeling.media)) as preview:
        return preview.convert("RGB")
