"""Boxes on photos. They teach detectors, and a worker keeps the sightings in line with them."""

import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from herd.models import Animal, Herd, Media, Trait, User
from recognition.models.versions import ModelVersion
from recognition.vision.boxes import Box


class Labeling(models.Model):
    """How far one photo has been labeled for one trait."""

    herd = models.ForeignKey(Herd, models.CASCADE, related_name="labelings")
    media = models.ForeignKey(Media, models.CASCADE, related_name="labelings")
    trait = models.CharField(max_length=10, choices=Trait)
    finished_at = models.DateTimeField(null=True, help_text="When a person said that its boxes are right and complete.")
    finished_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    sent_back = models.TextField(blank=True, help_text="A manager's note on why it is open again.")
    detector = models.ForeignKey(
        ModelVersion, models.PROTECT, null=True, related_name="+", help_text="The last to look."
    )
    doubt = models.FloatField(default=1, help_text="That detector's, from 0 to 1.")
    signature = models.BinaryField(null=True, help_text="A tiny picture, to tell varied photos from repeats.")
    sync_after = models.DateTimeField(null=True, help_text="Set while its sightings lag behind its boxes.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["media", "trait"], name="one_labeling_per_trait")]
        indexes = [
            models.Index(fields=["herd", "trait", "finished_at"]),
            models.Index(fields=["sync_after"], condition=Q(sync_after__isnull=False), name="lagging_labelings"),
        ]


class Label(models.Model):
    """One box. A deleted one is kept, so that undo can restore it and no detector proposes it again."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    labeling = models.ForeignKey(Labeling, models.CASCADE, related_name="labels")
    corners = ArrayField(models.FloatField(), size=4)
    polygon = models.JSONField(null=True, help_text="Imported outlines: lists of x, y, x, y… as fractions.")
    detector = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+", help_text="Null if drawn.")
    score = models.FloatField(default=1)
    is_touched = models.BooleanField(default=False, help_text="A person has edited it, so no detector may.")
    is_deleted = models.BooleanField(default=False)
    link = models.UUIDField(null=True, help_text="Shared by boxes of different traits on one animal.")
    animal = models.ForeignKey(Animal, models.PROTECT, null=True, related_name="+")
    is_naming_due = models.BooleanField(default=False, help_text="`animal` has yet to reach the sighting.")
    edited_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["created_at", "id"]

    @property
    def box(self) -> Box:
        return Box(*self.corners)
