"""What people did, so that it can be undone, and what changed, so that other programs can follow."""

from datetime import timedelta

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.functions import RandomUUID
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models import Q
from django.utils import timezone

from herd import limits
from herd.models import Herd, User


class Action(models.Model):
    class Kind(models.TextChoices):
        REVIEW = "review"
        REASSIGN = "reassign"
        SPLIT = "split"
        MERGE = "merge"
        PASSAGE = "passage"
        EVENT = "event"
        DELETE = "delete"

    herd = models.ForeignKey(Herd, models.CASCADE, related_name="actions")
    kind = models.CharField(max_length=10, choices=Kind)
    summary = models.TextField()
    effects = ArrayField(models.TextField(), default=list, help_text="In plain words.")
    animals = ArrayField(models.UUIDField(), default=list, help_text="Those that it concerns.")
    decisions = ArrayField(models.BigIntegerField(), default=list)
    journal = models.JSONField(default=list, encoder=DjangoJSONEncoder, help_text="Model, id, field, before, after.")
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    undone_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    undone_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["herd", "-id"])]

    @property
    def is_about_photos(self) -> bool:
        return self.kind in (self.Kind.REVIEW, self.Kind.REASSIGN, self.Kind.SPLIT, self.Kind.PASSAGE)

    @property
    def can_be_undone(self) -> bool:
        return not self.undone_at and timezone.now() - self.created_at < timedelta(limits.RECOVERY_DAYS)


class Change(models.Model):
    """Database triggers write these, so no code path can forget to."""

    class Kind(models.TextChoices):
        ANIMAL = "animal"
        EVENT = "event"
        SIGHTING = "sighting"

    herd = models.ForeignKey(Herd, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    record_id = models.TextField()
    position = models.BigIntegerField(null=True, help_text="In its herd's feed. Given once it is committed.")
    nonce = models.UUIDField(db_default=RandomUUID(), help_text="Tells it from what a restore puts at its position.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["herd", "position"], name="one_change_per_position")]
        indexes = [models.Index(fields=["herd", "id"], condition=Q(position=None), name="unplaced_changes")]
