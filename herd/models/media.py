"""Photos, and the batches that they came in."""

import uuid
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from herd.models.animals import Animal
from herd.models.herds import Herd, Trait, User


class Media(models.Model):
    """A photo, stored once per herd. Its size is that of the upright image."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    herd = models.ForeignKey(Herd, models.CASCADE, related_name="media")
    sha256 = models.CharField(max_length=64)
    exported_sha256 = models.CharField(max_length=64, blank=True, db_index=True, help_text="Of its upright copy.")
    format = models.CharField(max_length=10)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    captured_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["herd", "sha256"], name="media_is_stored_once")]

    @property
    def original(self) -> Path:
        return self.file("originals", self.format)

    @property
    def seen_at(self) -> datetime:
        return self.captured_at or self.created_at

    def file(self, folder: str, suffix: str) -> Path:
        return Path(settings.MEDIA_ROOT, folder, str(self.herd_id), self.sha256[:2], f"{self.sha256}.{suffix}")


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
