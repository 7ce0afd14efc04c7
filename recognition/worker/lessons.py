"""What the trainings of detectors and encoders share: progress, cancelling, and saving the result."""

import hashlib
import time
from pathlib import Path
from typing import Any

import psutil
import torch
from django.utils import timezone
from safetensors.torch import save

from herd import files
from herd.herds import lock_herd
from recognition.models import ModelVersion, Training
from recognition.vision.backbones import Weights
from recognition.worker import cores

REPORT_SECONDS = 0.5


class Cancelled(Exception):
    pass


class Lesson:
    def __init__(self, training: Training) -> None:
        self._training, self._reported_at = training, 0.0
        self._process = psutil.Process()

    def _report_progress(self, share: float, at_once: bool = False, **fields: Any) -> None:
        if at_once or time.monotonic() - self._reported_at > REPORT_SECONDS:
            self._reported_at = time.monotonic()
            self._make_room()
            running = Training.objects.filter(pk=self._training.pk, state=Training.State.RUNNING)
            if not running.update(progress=share, changed_at=timezone.now(), **fields):
                raise Cancelled

    def _make_room(self) -> None:
        """Threads that must share a core wait for each other at every layer, which slows both programs fivefold."""
        others = (psutil.cpu_percent() * (psutil.cpu_count() or 1) - self._process.cpu_percent()) / 100
        torch.set_num_threads(max(1, min(cores.ALL, round((psutil.cpu_count() or 1) - others))))

    def _locked(self) -> Training:
        """Until the transaction ends, it can no longer be cancelled."""
        lock_herd(self._training.herd_id)
        training = Training.objects.select_for_update().get(pk=self._training.pk)
        if not training.is_active:
            raise Cancelled
        return training

    def _new_version(self, weights: Weights | None, **fields: Any) -> ModelVersion:
        training = self._training
        alike = {"herd": training.herd, "trait": training.trait, "kind": training.kind}
        name = f"{training.trait}-{training.recipe}-{ModelVersion.objects.filter(**alike).count() + 1}"
        version = ModelVersion.objects.create(**alike, name=name, is_pruned=weights is None, **fields)
        if weights is not None:
            write_weights(version, weights, version.weights)
        return version

    @staticmethod
    def _finish(training: Training, version: ModelVersion, message: str, went_live: bool, gain: float | None) -> None:
        training.version, training.message, training.went_live, training.gain = version, message, went_live, gain
        training.state, training.progress, training.stage = Training.State.DONE, 1, ""
        training.save()


def write_weights(version: ModelVersion, weights: Weights, path: Path) -> None:
    with files.writing(path, durably=True) as file:
        file.write(content := save(weights))
    version.checksums[path.name] = hashlib.sha256(content).hexdigest()
    version.save(update_fields=["checksums"])
