"""What was seen, who it is, and the references that it is compared with."""

import uuid
from pathlib import Path

from django.contrib.postgres.fields import ArrayField
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models import Q
from pgvector.django import HalfVectorField

from herd.models import Animal, Herd, Media, Trait, User
from recognition.models.labels import Label
from recognition.models.versions import Calibration, ModelVersion
from recognition.vision.boxes import Box


class Gallery(models.Model):
    """An animal's references for one trait. The shortlist searches their centers."""

    animal = models.ForeignKey(Animal, models.CASCADE, related_name="galleries")
    encoder = models.ForeignKey(ModelVersion, models.CASCADE, related_name="galleries")
    center = HalfVectorField()
    cover = models.ForeignKey("Crop", models.PROTECT, related_name="+")
    size = models.PositiveSmallIntegerField()
    first_day = models.DateField()
    last_day = models.DateField()
    is_provisional = models.BooleanField(default=False, help_text="No person has confirmed its references.")
    revision = models.BigIntegerField()
    checked_revision = models.BigIntegerField(default=-1, help_text="When it was last searched for mistakes.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["animal", "encoder"], name="one_gallery_per_encoder")]


class Status(models.TextChoices):
    MATCH = "match", "Matched"
    UNSURE = "unsure"
    NEW = "new"
    CONFIRMED = "confirmed"
    DISCARDED = "discarded"


WAITING = [Status.UNSURE, Status.NEW]
NAMED = [Status.MATCH, Status.CONFIRMED]
SETTLED_BY_PERSON = [Status.CONFIRMED, Status.DISCARDED]
NEVER_MATCHED = -1
FOR_REVIEW = Q(status__in=WAITING) | Q(status=Status.MATCH, sampled_as__isnull=False)


class Sighting(models.Model):
    """The present state of one animal in one photo. Its decisions say how it got there."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    herd = models.ForeignKey(Herd, models.CASCADE, related_name="sightings")
    media = models.ForeignKey(Media, models.PROTECT, related_name="sightings")
    trait = models.CharField(max_length=10, choices=Trait)
    seen_at = models.DateTimeField(help_text="The capture time, or else the upload time.")
    status = models.CharField(max_length=10, choices=Status, default=Status.UNSURE)
    animal = models.ForeignKey(Animal, models.PROTECT, null=True, related_name="sightings")
    candidates = models.JSONField(default=list, help_text="Pairs of animal id and confidence, best first.")
    reason = models.TextField(blank=True, help_text="Why it is unsure.")
    group = models.UUIDField(null=True, db_index=True, help_text="Shared by the new sightings of one stranger.")
    is_held = models.BooleanField(default=False, help_text="Only a person may decide it.")
    filed_under = models.ForeignKey(Animal, models.PROTECT, null=True, related_name="+")
    sampled_as = models.ForeignKey(
        Animal, models.PROTECT, null=True, related_name="+", help_text="The automatic match that a person is to check."
    )
    part_of = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="parts",
        help_text="Another trait's sighting, which decides for both.",
    )
    matched_revision = models.BigIntegerField(default=NEVER_MATCHED)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-seen_at", "id"]
        constraints = [
            models.UniqueConstraint(fields=["media", "trait", "animal"], name="animal_appears_once_per_photo"),
            models.CheckConstraint(
                condition=Q(status__in=NAMED, animal__isnull=False) | ~Q(status__in=NAMED) & Q(animal__isnull=True),
                name="named_sighting_has_animal",
            ),
        ]
        indexes = [
            models.Index(fields=["herd", "-seen_at"]),
            models.Index(fields=["animal", "-seen_at"]),
            models.Index(fields=["herd", "created_at"], condition=FOR_REVIEW, name="waiting_sightings"),
            models.Index(fields=["herd", "-created_at"], condition=Q(sampled_as__isnull=False), name="spot_checks"),
            models.Index(fields=["herd"], condition=Q(matched_revision=NEVER_MATCHED), name="unmatched_sightings"),
        ]

    @property
    def crop(self) -> "Crop":
        return self.crops.all()[0]

    @property
    def is_founding(self) -> bool:
        """HerdID registered its animal from it."""
        return self.status == Status.MATCH and self.is_held


class Crop(models.Model):
    sighting = models.ForeignKey(Sighting, models.CASCADE, related_name="crops")
    label = models.ForeignKey(Label, models.PROTECT, null=True, related_name="crops")
    is_whole_photo = models.BooleanField(default=False)
    corners = ArrayField(models.FloatField(), size=4)
    score = models.FloatField()
    detector = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    sharpness = models.FloatField()
    flaw = models.TextField(blank=True, help_text="Why it is too poor to judge.")
    is_reference = models.BooleanField(default=False)
    is_embedding_due = models.BooleanField(default=False, help_text="Confirmed, but the live encoder has not seen it.")

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["id"], condition=Q(is_embedding_due=True), name="crops_to_embed")]

    @property
    def box(self) -> Box:
        return Box(*self.corners)

    @property
    def picture(self) -> Path:
        return self.sighting.media.file("crops", f"{self.pk}.jpeg")

    @property
    def portrait(self) -> Path:
        return self.sighting.media.file("portraits", f"{self.pk}.jpeg")


class Embedding(models.Model):
    crop = models.ForeignKey(Crop, models.CASCADE, related_name="embeddings")
    encoder = models.ForeignKey(ModelVersion, models.CASCADE, related_name="embeddings")
    vector = HalfVectorField()
    keypoints = models.BinaryField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crop", "encoder"], name="one_embedding_per_encoder")]


class Decision(models.Model):
    """Append-only: a database trigger refuses changes."""

    class Kind(models.TextChoices):
        MATCH = "match", "Matched automatically"
        UNSURE = "unsure", "Sent to review"
        NEW = "new", "Proposed as new"
        ENROLLED = "enrolled"
        CONFIRMED = "confirmed"
        CORRECTED = "corrected"
        REGISTERED = "registered"
        DISCARDED = "discarded"
        MERGED = "merged", "Moved by a merge"
        UNDONE = "undone", "Put back by an undo"

    CONFIRMING = [Kind.ENROLLED, Kind.CONFIRMED, Kind.CORRECTED, Kind.REGISTERED]

    sighting = models.ForeignKey(Sighting, models.PROTECT, related_name="decisions")
    kind = models.CharField(max_length=10, choices=Kind)
    animal = models.ForeignKey(Animal, models.PROTECT, null=True, related_name="decisions")
    status = models.CharField(max_length=10, choices=Status, help_text="The sighting's, from then on.")
    before = models.JSONField(encoder=DjangoJSONEncoder, help_text="What an undo puts back.")
    tag = models.TextField(blank=True, help_text="The animal's tag at the time.")
    confidence = models.FloatField(null=True, help_text="The model's, for this animal or else for its best candidate.")
    reason = models.TextField(blank=True)
    encoder = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    calibration = models.ForeignKey(Calibration, models.PROTECT, null=True, related_name="+")
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
