from django.core.validators import MinValueValidator
from django.db import models


class Upkeep(models.Model):
    """The installation's one row of what it does to keep its data safe."""

    SETTINGS = ["backup_folder", "backup_days", "backups_kept", "video_days"]

    backup_folder = models.CharField(
        max_length=500, blank=True, help_text="On another disk. Leave it empty for no scheduled backups."
    )
    backup_days = models.PositiveSmallIntegerField("Days between backups", default=1, validators=[MinValueValidator(1)])
    backups_kept = models.PositiveSmallIntegerField(default=7, validators=[MinValueValidator(1)])
    video_days = models.PositiveSmallIntegerField(
        "Days to keep video",
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="Older video is deleted for good. Its passages, pictures and history stay. Empty keeps it all.",
    )
    tried_at = models.DateTimeField(null=True)
    backed_up_at = models.DateTimeField(null=True)
    backed_up_to = models.TextField(blank=True)
    problem = models.TextField(blank=True, help_text="With the last backup.")
