import uuid
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.db.models.functions import Upper

from herd import limits


class Trait(models.TextChoices):
    MUZZLE = "muzzle"
    FACE = "face"
    BODY = "body", "Coat"


class Role(models.TextChoices):
    """From fewest rights to most."""

    VIEWER = "viewer"
    ANNOTATOR = "annotator"
    MANAGER = "manager"


class User(AbstractUser):
    """A superuser is the installation's owner, and manages every herd in it."""


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    sha256 = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)


def validate_time_zone(name: str) -> None:
    if name not in available_timezones():
        raise ValidationError("Use a time zone name such as Europe/Dublin.")


def default_traits() -> list[str]:
    return [Trait.MUZZLE]


class Herd(models.Model):
    class Species(models.TextChoices):
        CATTLE = "cattle"
        PIGS = "pigs"
        SHEEP = "sheep"
        GOATS = "goats"
        HORSES = "horses"
        OTHER = "other"

    name = models.CharField(max_length=100)
    species = models.CharField(max_length=10, choices=Species, default=Species.CATTLE)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    traits = ArrayField(models.CharField(max_length=10, choices=Trait), default=default_traits)
    retrains_at_night = models.BooleanField("Retrain at night when it is due", default=True)
    is_drawn = models.BooleanField(default=False, help_text="Holds the demo's drawn animals.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                Upper("name"), name="herd_name_is_unique", violation_error_message="Another herd has this name."
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Membership(models.Model):
    herd = models.ForeignKey(Herd, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["herd", "user"], name="one_role_per_herd")]


class Animal(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    herd = models.ForeignKey(Herd, models.CASCADE, related_name="animals")
    tag = models.CharField(max_length=limits.TAG_LENGTH, help_text="The tag it wears now.")
    name = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["tag", "id"]
        constraints = [models.UniqueConstraint("herd", Upper("tag"), name="one_animal_per_tag")]
        indexes = [models.Index(fields=["herd", "tag"])]

    def __str__(self) -> str:
        return self.tag


class FormerTag(models.Model):
    animal = models.ForeignKey(Animal, models.CASCADE, related_name="former_tags")
    tag = models.CharField(max_length=limits.TAG_LENGTH)
    until = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["until"]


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
