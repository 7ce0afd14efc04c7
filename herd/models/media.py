"""Photos and videos, and the batches that they came in."""

import uuid
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Upper

from herd import storage
from herd.models.animals import Animal
from herd.models.herds import Herd, Trait, User


class Media(models.Model):
    """A photo or video, stored once per herd. Its size is that of the upright image."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    herd = models.ForeignKey(Herd, models.CASCADE, related_name="media")
    sha256 = models.CharField(max_length=64)
    recorded_as = models.CharField(max_length=64, blank=True, help_text="Names a recording, whose hash is known last.")
    exported_sha256 = models.CharField(max_length=64, blank=True, db_index=True, help_text="Of its upright copy.")
    format = models.CharField(max_length=10)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    duration = models.FloatField(null=True, help_text="A video's, in seconds.")
    is_dropped = models.BooleanField(default=False, help_text="An old video whose file has been let go.")
    frame_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="frames")
    captured_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["herd", "sha256"], name="media_is_stored_once")]
        indexes = [
            models.Index(fields=["herd", "-created_at"]),
            models.Index(fields=["herd", "-created_at"], condition=Q(duration__isnull=False), name="videos"),
        ]

    @property
    def original(self) -> Path:
        return storage.fetched(self.file("originals", self.format))

    @property
    def playable(self) -> Path:
        return self.original if self.recorded_as else storage.fetched(self.file("playable", "mp4"))

    @property
    def is_video(self) -> bool:
        return self.duration is not None

    @property
    def seen_at(self) -> datetime:
        return self.captured_at or self.created_at

    def file(self, folder: str, suffix: str) -> Path:
        name = self.recorded_as or self.sha256
        return Path(settings.MEDIA_ROOT, folder, str(self.herd_id), name[:2], f"{name}.{suffix}")


def whole_picture() -> list[float]:
    return [0.0, 0.0, 1.0, 1.0]


class Camera(models.Model):
    """One that stays in its place."""

    class Tracker(models.TextChoices):
        FREE = "free", "Any direction"
        LANE_ACROSS = "lane-across", "Single file, left or right"
        LANE_UPRIGHT = "lane-upright", "Single file, up or down"

    herd = models.ForeignKey(Herd, models.CASCADE, related_name="cameras")
    name = models.CharField(max_length=100)
    region = ArrayField(models.FloatField(), size=4, default=whole_picture, help_text="x0, y0, x1, y1 as fractions.")
    tracker = models.CharField("Animals move in", max_length=20, choices=Tracker, default=Tracker.FREE)
    blanks_background = models.BooleanField(
        "Blank the background", default=False, help_text="Needs a detector that draws outlines."
    )

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("herd", Upper("name"), name="camera_name_is_unique")]

    def __str__(self) -> str:
        return self.name


class BatchQuerySet(models.QuerySet["Batch"]):
    def uploaded(self) -> "BatchQuerySet":
        """Those that people think of as batches."""
        return self.filter(is_single_call=False).exclude(purpose=Batch.Purpose.LABEL)


class Batch(models.Model):
    class Purpose(models.TextChoices):
        IDENTIFY = "identify"
        ENROLL = "enroll"
        LABEL = "label"  # an imported dataset: its boxes teach, and become sightings only when named

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    herd = models.ForeignKey(Herd, models.CASCADE, related_name="batches")
    purpose = models.CharField(max_length=10, choices=Purpose)
    name = models.CharField(max_length=200, blank=True)
    place = models.CharField(max_length=100, blank=True, help_text="Where the photos were taken.")
    camera = models.ForeignKey(Camera, models.PROTECT, null=True, blank=True, related_name="batches")
    idempotency_key = models.CharField(max_length=200, blank=True)
    traits = ArrayField(models.CharField(max_length=10, choices=Trait))
    cropped = models.BooleanField(default=False, help_text="Each image is the trait itself.")
    is_single_call = models.BooleanField(default=False, help_text="Made by the one-call identify endpoint.")
    file_count = models.PositiveIntegerField(default=0)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = BatchQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        indexes = [models.Index(fields=["herd", "-created_at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["herd", "created_by", "idempotency_key"],
                condition=~Q(idempotency_key=""),
                name="one_batch_per_key",
            )
        ]

    def __str__(self) -> str:
        return self.name or f"Photos to {self.purpose}"


class BatchItem(models.Model):
    """One uploaded file, under the path it was sent with: stored, or refused with a reason."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="items")
    path = models.TextField()
    media = models.ForeignKey(Media, models.PROTECT, null=True, related_name="items")
    refusal = models.TextField(blank=True)
    already_here = models.BooleanField(default=False, help_text="The herd had this photo before.")
    animal = models.ForeignKey(Animal, models.PROTECT, null=True, related_name="+", help_text="Enrolled as.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=Q(media__isnull=False, refusal="") | Q(media__isnull=True) & ~Q(refusal=""),
                name="item_is_stored_or_refused",
            )
        ]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]
