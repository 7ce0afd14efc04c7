import uuid
from pathlib import Path

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from pgvector.django import HalfVectorField

from herd.models import Animal, BatchItem, Herd, Media, Trait, User
from recognition.vision.boxes import Box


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
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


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
    """What is live for one trait of a herd. Whoever changes a sighting or gallery of that trait locks this row."""

    herd = models.ForeignKey(Herd, models.CASCADE, related_name="recognizers")
    trait = models.CharField(max_length=10, choices=Trait)
    detector = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    encoder = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    calibration = models.ForeignKey(Calibration, models.PROTECT, null=True, related_name="+")
    revision = models.BigIntegerField(default=0, help_text="Rises with each change of a gallery or the calibration.")
    calibrated_revision = models.BigIntegerField(default=0)
    calibrate_after = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["herd", "trait"], name="one_recognizer_per_trait")]


class Job(models.Model):
    """One file of a batch, run under one trait."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DONE = "done"
        NOTHING_FOUND = "nothing_found"
        NEEDS_BOX = "needs_box"
        REFUSED = "refused"
        FAILED = "failed"

    class Priority(models.IntegerChoices):
        CALLER_WAITS = 0
        ENROLL = 1
        IDENTIFY = 2

    herd = models.ForeignKey(Herd, models.CASCADE, related_name="jobs")
    item = models.ForeignKey(BatchItem, models.CASCADE, related_name="jobs")
    media = models.ForeignKey(Media, models.CASCADE, related_name="+")
    trait = models.CharField(max_length=10, choices=Trait)
    cropped = models.BooleanField()
    priority = models.SmallIntegerField(choices=Priority)
    state = models.CharField(max_length=20, choices=State, default=State.WAITING)
    reason = models.TextField(blank=True)
    attempts = models.SmallIntegerField(default=0)
    changed_at = models.DateTimeField(auto_now=True, db_index=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["item", "trait"], name="one_job_per_item_and_trait")]
        indexes = [models.Index(fields=["herd", "priority", "id"], condition=Q(state="waiting"), name="waiting_jobs")]


class Gallery(models.Model):
    """An animal's references for one trait. The shortlist searches their centers."""

    animal = models.ForeignKey(Animal, models.CASCADE, related_name="galleries")
    encoder = models.ForeignKey(ModelVersion, models.CASCADE, related_name="galleries")
    center = HalfVectorField()
    cover = models.ForeignKey("Crop", models.PROTECT, related_name="+")
    size = models.PositiveSmallIntegerField()
    first_day = models.DateField()
    last_day = models.DateField()
    revision = models.BigIntegerField()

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
            models.Index(fields=["herd", "created_at"], condition=Q(status__in=WAITING), name="waiting_sightings"),
            models.Index(fields=["herd"], condition=Q(matched_revision=NEVER_MATCHED), name="unmatched_sightings"),
        ]

    @property
    def crop(self) -> "Crop":
        return self.crops.all()[0]


class Crop(models.Model):
    sighting = models.ForeignKey(Sighting, models.CASCADE, related_name="crops")
    corners = ArrayField(models.FloatField(), size=4)
    score = models.FloatField()
    detector = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    sharpness = models.FloatField()
    flaw = models.TextField(blank=True, help_text="Why it is too poor to judge.")
    is_reference = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]

    @property
    def box(self) -> Box:
        return Box(*self.corners)

    @property
    def picture(self) -> Path:
        return self.sighting.media.file("crops", f"{self.pk}.jpeg")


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

    sighting = models.ForeignKey(Sighting, models.PROTECT, related_name="decisions")
    kind = models.CharField(max_length=10, choices=Kind)
    animal = models.ForeignKey(Animal, models.PROTECT, null=True, related_name="decisions")
    tag = models.TextField(blank=True, help_text="The animal's tag at the time.")
    confidence = models.FloatField(null=True, help_text="The model's, for this animal or else for its best candidate.")
    reason = models.TextField(blank=True)
    encoder = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
    calibration = models.ForeignKey(Calibration, models.PROTECT, null=True, related_name="+")
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
