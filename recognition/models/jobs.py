from django.db import models
from django.db.models import Q

from herd.models import BatchItem, Herd, Media, Trait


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
        LABEL = 3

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
        indexes = [
            models.Index(fields=["herd", "priority", "id"], condition=Q(state="waiting"), name="waiting_jobs"),
            models.Index(fields=["herd", "trait"], condition=Q(state="needs_box"), name="jobs_needing_a_box"),
        ]
