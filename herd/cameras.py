"""Naming a camera, and saying where in its picture animals count."""

from typing import Any

from django.db import transaction

from herd.errors import Conflict, Refused
from herd.herds import lock_herd
from herd.models import Camera, Herd, Media

NAME_LENGTH = 100
SMALLEST_REGION = 0.05  # of the picture's width and height


@transaction.atomic
def named(herd: Herd, name: str) -> Camera:
    """It is made if needed."""
    lock_herd(herd.pk)
    return herd.cameras.filter(name__iexact=name.strip()).first() or save(Camera(herd=herd), name=name)


@transaction.atomic
def save(camera: Camera, **fields: Any) -> Camera:
    lock_herd(camera.herd_id)
    vars(camera).update(fields)
    camera.name = camera.name.strip()
    if not (0 < len(camera.name) <= NAME_LENGTH and camera.name.isprintable()):
        raise Refused(f"A camera's name has 1 to {NAME_LENGTH} printable characters.")
    if camera.herd.cameras.filter(name__iexact=camera.name).exclude(pk=camera.pk).exists():
        raise Conflict("Another camera has this name.")
    x0, y0, x1, y1 = camera.region
    if not all(0 <= low <= high - SMALLEST_REGION <= 1 - SMALLEST_REGION for low, high in [(x0, x1), (y0, y1)]):
        raise Refused(f"The region lies inside the picture, and spans at least {SMALLEST_REGION:.0%} of each side.")
    camera.save()
    return camera


def latest_video(camera: Camera) -> Media | None:
    own = camera.herd.media.filter(items__batch__camera=camera, duration__isnull=False)
    return own.order_by("-created_at").first()
