"""What was seen, who it is, and the references that it is compared with."""

import uuid
from datetime import datetime
from pathlib import Path

from django.contrib.postgres.constraints import ExclusionConstraint
from django.contrib.postgres.fields import ArrayField, IntegerRangeField
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models import Q
from pgvector.django import HalfVectorField

from herd import storage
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
        indexes = [models.Index(fields=["encoder", "revision"])]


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
CANDIDATES = 5  # kept for each sighting
FOR_REVIEW = Q(status__in=WAITING) | Q(status=Status.MATCH, sampled_as__isnull=False)


class Sighting(models.Model):
    """The present state of one animal in one photo or one passage of a video. Its decisions say how it got there."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    herd = models.ForeignKey(Herd, models.CASCADE, related_name="sightings")
    media = models.ForeignKey(Media, models.PROTECT, related_name="sightings")
    trait = models.CharField(max_length=10, choices=Trait)
    seen_at = models.DateTimeField(help_text="The capture time, or else the upload time.")
    span = IntegerRangeField(null=True, help_text="A passage's milliseconds in its video.")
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
            models.UniqueConstraint(
                fields=["media", "trait", "animal"], condition=Q(span=None), name="animal_appears_once_per_photo"
            ),
            ExclusionConstraint(
                expressions=[("media", "="), ("trait", "="), ("animal", "="), ("span", "&&")],
                condition=Q(span__isnull=False, animal__isnull=False),
                name="animal_is_in_one_track_at_a_time",
            ),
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
        """The best."""
        return self.crops.all()[0]

    @property
    def start(self) -> float | None:
        return self.span and self.span.lower / 1000

    @property
    def end(self) -> float | None:
        return self.span and (self.span.upper - 1) / 1000

    @property
    def captured_at(self) -> datetime | None:
        """A passage's counts even in an undated video: it tells which frames were taken together."""
        return self.seen_at if self.span else self.media.captured_at

    def is_beside(self, other: "Sighting") -> bool:
        """In one picture at one time, and so another animal."""
        return self.media_id == other.media_id and (
            not self.span or (self.span.lower < other.span.upper and other.span.lower < self.span.upper)
        )

    @property
    def is_founding(self) -> bool:
        """HerdID registered its animal from it."""
        return self.status == Status.MATCH and self.is_held


class Track(models.Model):
    """A passage's way through the picture."""

    sighting = models.OneToOneField(Sighting, models.CASCADE, primary_key=True, related_name="track")
    points = models.JSONField(help_text="Seconds, x0, y0, x1, y1, score, and how good a view it is from 0 to 1.")
    setup = models.TextField(blank=True, help_text="The detector and camera settings that found it. Empty if edited.")
    is_replaced = models.BooleanField(default=False, help_text="By a split, a join or another run.")


class Crop(models.Model):
    sighting = models.ForeignKey(Sighting, models.CASCADE, related_name="crops")
    label = models.ForeignKey(Label, models.PROTECT, null=True, related_name="crops")
    is_whole_photo = models.BooleanField(default=False)
    at = models.FloatField(null=True, help_text="Its frame's seconds in a video.")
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
        path = self.sighting.media.file("crops", f"{self.pk}.jpeg")
        return path if self.at is None else storage.fetched(path)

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
