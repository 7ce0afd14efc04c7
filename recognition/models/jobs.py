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
    position = models.FloatField(default=0, help_text="The seconds of a video that have been looked at.")
    resume_at = models.FloatField(default=0, help_text="Every passage that began before this second is stored.")
    setup = models.TextField(blank=True, help_text="The detector and camera settings that a video was run with.")
    remark = models.TextField(blank=True, help_text="What that run had to say of the video.")
    wants_frames = models.BooleanField(default=False, help_text="A person has asked to label some of its frames.")
    changed_at = models.DateTimeField(auto_now=True, db_index=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["item", "trait"], name="one_job_per_item_and_trait")]
        indexes = [
            models.Index(fields=["herd", "priority", "id"], condition=Q(state="waiting"), name="waiting_jobs"),
            models.Index(fields=["herd", "trait"], condition=Q(state="needs_box"), name="jobs_needing_a_box"),
        ]
