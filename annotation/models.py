from django.db import models

from herd.models import Media, User


class Claim(models.Model):
    """Keeps a photo out of other annotators' queues for a while."""

    media = models.OneToOneField(Media, models.CASCADE, primary_key=True, related_name="claim")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    until = models.DateTimeField()
