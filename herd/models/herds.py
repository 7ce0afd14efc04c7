"""Herds, and who may work in them."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo, available_timezones

from django.contrib.auth.models import AbstractUser
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models.functions import Upper
from django.utils import timezone


class Trait(models.TextChoices):
    MUZZLE = "muzzle"
    FACE = "face"
    BODY = "body", "Coat"
    EAR = "ear"


BOXED_TRAITS = [Trait.MUZZLE, Trait.FACE, Trait.BODY]  # an ear is found by its glow
BOXED_CHOICES = [(trait.value, trait.label) for trait in BOXED_TRAITS]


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
    is_read_only = models.BooleanField(default=False)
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

    SETTINGS = ["name", "species", "time_zone", "traits", "retrains_at_night", "registers_automatically"]
    SETTINGS += ["holding_scheme", "holding_id"]

    name = models.CharField(max_length=100)
    species = models.CharField(max_length=10, choices=Species, default=Species.CATTLE)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    traits = ArrayField(models.CharField(max_length=10, choices=Trait), default=default_traits)
    retrains_at_night = models.BooleanField("Retrain at night when it is due", default=True)
    registers_automatically = models.BooleanField("Register new animals without asking", default=False)
    holding_scheme = models.CharField(
        max_length=50, blank=True, validators=[RegexValidator(r"\A[\w.-]+\Z")], help_text="For ICAR, such as uk.cph."
    )
    holding_id = models.CharField("Holding number", max_length=50, blank=True, help_text="For ICAR.")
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

    def day_of(self, moment: datetime | None = None) -> date:
        """On the farm's calendar. Without `moment`, today."""
        return timezone.localdate(moment, self.zone)

    def start_of(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.zone)


class Membership(models.Model):
    herd = models.ForeignKey(Herd, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["herd", "user"], name="one_role_per_herd")]
