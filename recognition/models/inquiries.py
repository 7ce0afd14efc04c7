"""Questions about identity: those that HerdID raises, and those that people ask."""

import uuid

from django.db import models

from herd.models import Animal, BatchItem, Herd, User
from recognition.models.sightings import Sighting


class Suspicion(models.Model):
    """A photo filed under one animal matches another."""

    sighting = models.OneToOneField(Sighting, models.CASCADE, related_name="+")
    animal = models.ForeignKey(Animal, models.CASCADE, related_name="+")
    looks_like = models.ForeignKey(Animal, models.CASCADE, related_name="+")
    is_misfiled = models.BooleanField(help_text="It does not match its own animal's other photos.")
    is_dismissed = models.BooleanField(default=False)


class IdentityCheck(models.Model):
    """Is the animal in this photo really that one?"""

    class Answer(models.TextChoices):
        WAITING = "waiting"
        YES = "yes"
        NO = "no"
        UNSURE = "unsure"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    herd = models.ForeignKey(Herd, models.CASCADE, related_name="identity_checks")
    item = models.OneToOneField(BatchItem, models.CASCADE, related_name="+")
    animal = models.ForeignKey(Animal, models.PROTECT, related_name="+")
    tag = models.TextField(help_text="The animal's at the time.")
    answer = models.CharField(max_length=10, choices=Answer, default=Answer.WAITING)
    reason = models.TextField(blank=True)
    confidence = models.FloatField(null=True, help_text="The calibrated chance that it is that animal.")
    sighting = models.ForeignKey(Sighting, models.PROTECT, null=True, related_name="+")
    model_version = models.TextField(blank=True)
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]
