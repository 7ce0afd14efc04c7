import io
from datetime import timedelta
from itertools import count

import click
from django.utils import timezone

from herd import animals, herds
from herd.folders import NamedFile
from herd.models import Batch, Herd, Trait
from herdid.commands.drawing import muzzle_photo
from herdid.commands.photos import run_batch
from herdid.commands.runtime import Runtime
from recognition import uploads

NAMES = ["Bramble", "Clover", "Daisy", "Fern", "Hazel", "Ivy", "Juniper", "Maple", "Olive", "Poppy", "Rowan", "Willow"]
STRANGERS = (101, 102)


def demo(runtime: Runtime) -> None:
    herd = _demo_herd()
    members = range(1, len(NAMES) + 1)
    for number, name in zip(members, NAMES, strict=True):
        animals.register(herd, f"{number:03}", name=f"{name} (drawn)")

    def photo(path: str, animal: int, shot: int, days_ago: int, blur: float = 0.6) -> NamedFile:
        taken_at = timezone.localtime(timezone=herd.zone) - timedelta(days=days_ago, minutes=animal * 3 + shot)
        return path, lambda: io.BytesIO(muzzle_photo(animal, shot, taken_at, blur))

    enrolling = [photo(f"{animal:03}/{shot}.jpg", animal, shot, 30) for animal in members for shot in range(2)]
    visits = [(animal, 2, 7) for animal in members] + [(animal, 3, 1) for animal in members[::2]]
    visits += [(animal, shot, 1) for animal in STRANGERS for shot in range(3)]
    identifying = [photo(f"IMG_{index:04}.jpg", *visit) for index, visit in enumerate(visits)]
    identifying.append(photo("IMG_blurred.jpg", 4, 4, 1, blur=9))
    for purpose, files in [(Batch.Purpose.ENROLL, enrolling), (Batch.Purpose.IDENTIFY, identifying)]:
        run_batch(
            runtime, uploads.start_batch(herd, purpose, [Trait.MUZZLE], True, f"Drawn photos to {purpose}"), files
        )
    click.echo(f'"{herd}" has {len(NAMES)} drawn animals, and strangers to review. Run `herdid serve` to see it.')


def _demo_herd() -> Herd:
    """The herd of an empty installation, or else a new one."""
    first = Herd.objects.all()[0]
    is_empty = Herd.objects.count() == 1 and not (first.animals.exists() or first.batches.exists())
    herd = first if is_empty else Herd(time_zone=first.time_zone)
    names = ("Demo herd" if number == 1 else f"Demo herd {number}" for number in count(1))
    herd.name = next(name for name in names if not Herd.objects.filter(name__iexact=name).exists())
    herd.is_drawn = True
    herd.save()
    herds.use_traits(herd, [Trait.MUZZLE])
    return herd
