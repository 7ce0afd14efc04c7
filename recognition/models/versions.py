"""Models, their calibration and training, and which are live."""

from pathlib import Path

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from herd import storage
from herd.models import Herd, Trait, User
from herdid import paths
from recognition.vision.specs import SHIPPED_WEIGHTS


class ModelVersion(models.Model):
    """Immutable. An encoder owns its vectors."""

    class Kind(models.TextChoices):
        DETECTOR = "detector"
        ENCODER = "encoder"

    herd = models.ForeignKey(Herd, models.CASCADE, related_name="+")
    trait = models.CharField(max_length=10, choices=Trait)
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=100)
    spec = models.JSONField()
    is_shipped = models.BooleanField(default=False)
    photos = models.PositiveIntegerField(default=0, help_text="How many it was trained on.")
    trained_on = ArrayField(models.UUIDField(), default=list, help_text="A detector's media, an encoder's sightings.")
    tested_on = ArrayField(models.UUIDField(), default=list)
    report = models.JSONField(null=True, help_text="Its figures on `tested_on`, from before it saw those.")
    animals = ArrayField(models.UUIDField(), default=list, help_text="Those that an encoder has learned.")
    scoring = models.JSONField(null=True, help_text="A trained encoder's, fitted on `tested_on`.")
    checksums = models.JSONField(default=dict, help_text="The SHA-256 of each of its files, by name.")
    is_pruned = models.BooleanField(default=False, help_text="Its weights are deleted.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def weights(self) -> Path:
        folder = SHIPPED_WEIGHTS if self.is_shipped else paths.data_dir() / "models" / str(self.herd_id)
        return storage.fetched(folder / f"{self.name}.safetensors")

    @property
    def rehearsal_weights(self) -> Path:
        """An encoder's, from before it saw `tested_on`. Its successors are compared with these."""
        return storage.fetched(self.weights.with_suffix(".rehearsal.safetensors"))


def bulky_fields(*relations: str) -> list[str]:
    """Those of related model versions that a query should defer."""
    fields = ["trained_on", "tested_on", "animals", "report"]
    return [f"{relation}__{field}" for relation in relations for field in fields]


class Calibration(models.Model):
    encoder = models.ForeignKey(ModelVersion, models.CASCADE, related_name="calibrations")
    scoring = models.JSONField()
    references = models.PositiveIntegerField()
    trials = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)


class StoredWhitening(models.Model):
    """Megabytes each, so only the live calibration keeps its own."""

    calibration = models.OneToOneField(Calibration, models.CASCADE, primary_key=True, related_name="+")
    data = models.BinaryField()


class Recognizer(models.Model):
    """What is live for one trait of a herd."""

    herd = models.ForeignKey(Herd, models.CASCADE, related_name="recognizers")
    trait = models.CharField(max_length=10, choices=Trait)
    detector = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    encoder = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    next_encoder = models.ForeignKey(
        ModelVersion, models.PROTECT, null=True, related_name="+", help_text="Goes live once its vectors are made."
    )
    previous_encoder = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    calibration = models.ForeignKey(Calibration, models.PROTECT, null=True, related_name="+")
    revision = models.BigIntegerField(default=0, help_text="Rises with each change of a gallery or the calibration.")
    calibrated_revision = models.BigIntegerField(default=0)
    calibrate_after = models.DateTimeField(null=True)
    matches_until_check = models.IntegerField(null=True)
    spot_checks_since = models.DateTimeField(default=timezone.now)
    paused_reason = models.TextField(blank=True, help_text="Why nothing is matched automatically.")
    is_check_up_due = models.BooleanField(default=False)
    checked_up_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["herd", "trait"], name="one_recognizer_per_trait")]


class Training(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    herd = models.ForeignKey(Herd, models.CASCADE, related_name="trainings")
    trait = models.CharField(max_length=10, choices=Trait)
    kind = models.CharField(max_length=10, choices=ModelVersion.Kind, default=ModelVersion.Kind.DETECTOR)
    recipe = models.CharField(max_length=20)
    options = models.JSONField(default=dict)
    is_automatic = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    stage = models.TextField(blank=True, help_text="What it is doing, in plain words.")
    losses = models.JSONField(default=list, help_text="Pairs of progress and loss.")
    message = models.TextField(blank=True, help_text="How it ended, in plain words.")
    photos = models.PositiveIntegerField(default=0, help_text="How many it had to learn from.")
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    went_live = models.BooleanField(default=False)
    gain = models.FloatField(null=True, help_text="In quality, over the model that was live.")
    attempts = models.SmallIntegerField(default=0)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["herd", "trait", "kind"],
                condition=Q(state__in=["queued", "running"]),
                name="one_training_at_a_time",
            )
        ]

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def seconds_left(self) -> int | None:
        """At its pace so far."""
        if self.state != self.State.RUNNING or not self.started_at or self.progress < 0.03:
            return None
        spent = (timezone.now() - self.started_at).total_seconds()
        left = spent * (1 - self.progress) / self.progress
        if self.kind == ModelVersion.Kind.ENCODER:
            left = min(left, 60 * self.options["minutes"] - spent)
        return max(0, round(left))


ACTIVE = [Training.State.QUEUED, Training.State.RUNNING]
