"""Runs an encoder's training: rehearses on part of the herd, examines, and if it is better, learns the rest."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cache
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from django.db import transaction
from django.db.models import F, Window
from django.db.models.functions import MD5, RowNumber

from herd.errors import Refused
from herdid import paths
from recognition import pictures, recognizers, retrainings
from recognition.models import Crop, Training
from recognition.vision import encoder_metrics, examination, matching, patterns, recipes
from recognition.vision.backbones import Weights, device
from recognition.vision.encoder import Encoder
from recognition.vision.encoder_training import Diverged, Learner
from recognition.vision.examination import Examination, Photo
from recognition.vision.matching import Scoring
from recognition.vision.trials import CountPoints
from recognition.worker import calibrating, encoders
from recognition.worker.lessons import Lesson, write_weights
from recognition.worker.matcher import Matcher

PHOTOS_PER_MINUTE = 400  # so that reading them leaves most of the budget for learning
FEWEST_READ, MOST_READ = 1000, 20_000
MOST_PER_ANIMAL = 80
REHEARSAL_SHARE = 0.4
LEAST_SHARE = 0.15  # of the budget, for each round of learning, however slow the rest was
FEWEST_PROBES = 10
CURVE_POINTS = 200
LISTED = 8
T = TypeVar("T")


class EncoderLesson(Lesson):
    def __init__(self, training: Training) -> None:
        super().__init__(training)
        self._budget = 60 * training.options["minutes"]
        self._deadline, self._share = time.monotonic() + self._budget, 0.0
        self._losses: dict[int, list[float]] = {}
        self._recipe = recipes.recipe_for(training.recipe, training.trait, training.options["backbone"])
        self._recognizer = recognizers.recognizer_for(training.herd, training.trait)
        self._live = self._recognizer.encoder

        by_animal = self._read()
        self._animals = [crops[0].sighting.animal_id for crops in by_animal]
        self._crops = {crop.pk: crop for crops in by_animal for crop in crops}
        self._owners = {crop.pk: index for index, crops in enumerate(by_animal) for crop in crops}
        learned, seen = set(self._live.animals), set(self._live.trained_on) - set(self._live.tested_on)
        self._newcomers = {index for index, animal in enumerate(self._animals) if learned and animal not in learned}
        photos = [self._photos(crops, seen) for crops in by_animal]
        self._unseen_animals = {index for index, own in enumerate(photos) if not any(each.is_seen for each in own)}
        self._verifies = self._recipe.spec.keypoints or self._live.spec["keypoints"]
        self._split = examination.split(photos, self._newcomers, self._verifies)

    def give(self) -> None:
        split = self._split
        if (
            len(split.members) < matching.ENOUGH_ANIMALS
            or sum(len(each.probes) for each in split.members) < FEWEST_PROBES
        ):
            raise Refused("There are too few photos to test a new model on. Confirm more of each animal, taken apart.")
        try:
            self._train()
        except Diverged as error:
            raise Refused("Training broke down: this recipe does not suit these photos or that backbone.") from error

    def _train(self) -> None:
        split, spec = self._split, self._recipe.spec
        self._begin("Testing the live model")
        learner = Learner(self._recipe, len(self._animals), paths.weights_dir())
        count = self._counter() if self._verifies else None
        old, old_scoring = self._examine_live(count), Matcher(self._recognizer).scoring

        self._begin("Reading the photos")
        prepared = learner.encoder.prepare(self._watched(map(pictures.image_of, self._crops.values())))
        self._images = dict(zip(self._crops, prepared, strict=True))
        overhead = 2 * self._seconds_to_embed(learner.encoder)  # for the examination, and for going live
        self._begin("Learning, with some photos and animals kept back")
        taught = [crop for crop in self._crops if crop not in split.withheld]
        self._learn(learner, taught, REHEARSAL_SHARE * (self._seconds_left() - overhead), REHEARSAL_SHARE)

        self._begin("Testing on what was kept back")
        vectors = learner.encoder.embed_prepared(self._watched(self._images[crop] for crop in split.photo_ids))
        left_out = {each.animal for each in split.left_out}
        by_id = dict(zip(split.photo_ids, vectors, strict=True))
        new = Examination(split, by_id, spec.matcher, count if spec.keypoints else None, left_out)
        scoring = new.fit(matching.DEFAULT_SCORING[self._training.trait].ages, spec.recipe == recipes.DEFAULT)
        gains, report = new.marks(scoring) - old.marks(old_scoring), self._describe(new, scoring)
        report["before"] = encoder_metrics.outcomes(old, old_scoring)
        is_newcomer = [each.animal in self._newcomers for each in split.members for _ in each.probes]
        if not examination.is_better(gains, is_newcomer, self._live.spec["keypoints"]):
            return self._conclude(None, scoring, report, float(gains.mean()))

        rehearsal = learner.network.weights()
        self._begin("Learning from all the photos")
        self._learn(learner, list(self._crops), self._seconds_left() - overhead / 2, 1 - REHEARSAL_SHARE)
        return self._conclude((rehearsal, learner.network.weights()), scoring, report, float(gains.mean()))

    def _read(self) -> list[list[Crop]]:
        """Each animal's latest confirmed crops, oldest first. In a huge herd, a random part of the animals.

        The animals are shuffled by their tags, so that the same herd always keeps the same ones back for its test.
        """
        per_minute = PHOTOS_PER_MINUTE * (10 if device().type == "cuda" else 1)
        most = int(np.clip(per_minute * self._budget / 60, FEWEST_READ, MOST_READ))
        crops = retrainings.teachable(self._training.herd, self._training.trait)
        animals = list(
            crops.order_by("sighting__animal").values_list("sighting__animal", flat=True).distinct()[: most // 3]
        )
        latest = Window(RowNumber(), partition_by="sighting__animal", order_by=[F("sighting__seen_at").desc(), "-pk"])
        ranked = crops.filter(sighting__animal__in=animals).annotate(rank=latest).filter(rank__lte=MOST_PER_ANIMAL)
        ranked = ranked.annotate(lot=MD5("sighting__animal__tag"))
        chosen = list(ranked.select_related("sighting__media").order_by("rank")[:most])
        if not chosen:
            raise Refused("There are no confirmed photos to learn from.")
        chosen.sort(key=lambda crop: (crop.lot, str(crop.sighting.animal_id), crop.sighting.seen_at, crop.pk))
        return [list(own) for _, own in groupby(chosen, lambda crop: crop.sighting.animal_id)]

    def _photos(self, crops: list[Crop], seen: set[Any]) -> list[Photo]:
        bursts, zone = calibrating.bursts(crop.sighting.captured_at for crop in crops), self._training.herd.zone
        return [
            Photo(crop.pk, crop.sighting.seen_at.astimezone(zone).date(), burst, crop.sighting_id in seen)
            for crop, burst in zip(crops, bursts, strict=True)
        ]

    def _counter(self) -> CountPoints:
        stored = encoders.keypoints_of([self._crops[crop] for crop in self._split.photo_ids])
        points = {crop: patterns.load(self._training.trait, each) for crop, each in stored.items()}

        @cache
        def count(first: int, second: int) -> int:
            self._report_progress(self._share)
            return len(points[first].agreeing(points[second]))

        return count

    def _examine_live(self, count: CountPoints | None) -> Examination:
        """A trained one sits as it was at its own rehearsal, so that both have the same handicap."""
        encoder, ids = encoders.build(self._live, self._live.rehearsal_weights), self._split.photo_ids
        vectors = encoder.embed(self._watched(pictures.image_of(self._crops[crop]) for crop in ids))
        spec, by_id = encoder.spec, dict(zip(ids, vectors, strict=True))
        untrained = self._unseen_animals if spec.is_trained else None
        return Examination(self._split, by_id, spec.matcher, count if spec.keypoints else None, untrained)

    def _learn(self, learner: Learner, crops: list[int], seconds: float, share: float) -> None:
        start = self._share

        def on_step(done: float, loss: float) -> None:
            self._share = start + 0.98 * share * done
            self._losses.setdefault(int(self._share * CURVE_POINTS), []).append(loss)
            curve = [[point / CURVE_POINTS, round(sum(some) / len(some), 3)] for point, some in self._losses.items()]
            self._report_progress(self._share, losses=curve)

        images, owners = [self._images[crop] for crop in crops], [self._owners[crop] for crop in crops]
        learner.learn(images, owners, max(seconds, LEAST_SHARE * self._budget), share, on_step)

    def _describe(self, result: Examination, scoring: Scoring) -> dict[str, Any]:
        members, own = self._split.members, result.trials.own
        named = result.standings(scoring)[2]
        sightings = [str(self._crops[probe.id].sighting_id) for probe in result.probes]
        ids = [str(self._animals[each.animal]) for each in members]
        mistakes = {
            (true, said): sighting for true, said, sighting in zip(own, named, sightings, strict=True) if true != said
        }
        pairs = Counter((true, said) for true, said in zip(own, named, strict=True) if true != said)
        doubtful = Counter(true for true, mark in zip(own, result.marks(scoring), strict=True) if mark < 0.8)
        weakest = sorted(doubtful, key=lambda place: -doubtful[place] / (len(members[place].probes) + 1))
        return {
            **encoder_metrics.outcomes(result, scoring),
            **encoder_metrics.details(result, scoring),
            "across_days": self._split.across_days,
            "left_out": len(self._split.left_out),
            "animals": ids,
            "weak": [
                {"animal": ids[place], "photos": len(members[place].probes), "doubtful": doubtful[place]}
                for place in weakest[:LISTED]
            ],
            "confused": [
                {"animal": ids[true], "taken_for": ids[said], "times": times, "sighting": mistakes[true, said]}
                for (true, said), times in pairs.most_common(LISTED)
            ],
        }

    @transaction.atomic
    def _conclude(self, weights: tuple[Weights, Weights] | None, scoring: Scoring, report: Any, gain: float) -> None:
        training = self._locked()
        version = self._new_version(
            weights and weights[1],
            spec=asdict(self._recipe.spec),
            photos=len(self._crops),
            trained_on=[crop.sighting_id for crop in self._crops.values()],
            tested_on=[self._crops[crop].sighting_id for crop in self._split.withheld],
            animals=self._animals,
            scoring=asdict(scoring),
            report=report,
        )
        message = f"{version} is no better than {self._live}, which stays live."
        if weights:
            write_weights(version, weights[0], version.rehearsal_weights)
            retrainings.make_live(version)
            message = f"{version} is better than {self._live}, and goes live."
        training.photos = len(self._crops)
        self._finish(training, version, message, weights is not None, gain)

    def _seconds_to_embed(self, encoder: Encoder) -> float:
        sample, started = list(self._images.values())[:32], time.monotonic()
        encoder.embed_prepared(sample)
        return (time.monotonic() - started) * len(self._images) / len(sample) + 0.01 * self._budget

    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def _begin(self, stage: str) -> None:
        self._report_progress(self._share, at_once=True, stage=stage)

    def _watched(self, items: Iterable[T]) -> Iterator[T]:
        """Shows life, and notices a cancellation."""
        for item in items:
            self._report_progress(self._share)
            yield item
