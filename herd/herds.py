from django.db.models import QuerySet

from herd.errors import Refused
from herd.models import Herd, default_traits


def ensure_first_herd(time_zone: str) -> None:
    if not Herd.objects.exists():
        Herd.objects.create(name="My herd", time_zone=time_zone)


def only_herd(herds: QuerySet[Herd], how_to_choose: str) -> Herd:
    if len(herds) != 1:
        raise Refused(f"Say which herd with {how_to_choose}: {', '.join(map(str, herds)) or 'you have none'}.")
    return herds[0]


def use_traits(herd: Herd, traits: list[str]) -> None:
    """A herd uses every trait it has been enrolled by. Its first enrollment replaces the default."""
    is_undecided = herd.traits == default_traits() and not herd.batches.uploaded().exists()
    herd.traits = list(dict.fromkeys(traits if is_undecided else [*herd.traits, *traits]))
    herd.save(update_fields=["traits"])


def lock_herd(herd_id: int) -> None:
    """Until the transaction ends, nobody else changes the herd's animals, boxes, sightings, galleries or models."""
    Herd.objects.select_for_update(no_key=True).only("pk").get(pk=herd_id)
