"""How the installation is doing."""

import shutil
from dataclasses import dataclass

from django.db.models import Count, Q

from herd import limits
from herdid import paths
from recognition import queue
from recognition.models import ACTIVE, Job, Training, Upkeep
from recognition.upkeep import schedule


@dataclass(frozen=True)
class Status:
    workers: list[str]
    waiting: int
    failed: int
    trainings: int
    is_stalled: bool
    free_bytes: int
    total_bytes: int
    upkeep: Upkeep

    @property
    def is_short_of_room(self) -> bool:
        return self.free_bytes < 10 * limits.RESERVED_BYTES


def now() -> Status:
    states = {state.value: Count("pk", filter=Q(state=state)) for state in (Job.State.WAITING, Job.State.FAILED)}
    disk = shutil.disk_usage(paths.data_dir())
    return Status(
        workers=queue.workers(),
        **Job.objects.filter(state__in=states).aggregate(**states),
        trainings=Training.objects.filter(state__in=ACTIVE).count(),
        is_stalled=queue.is_stalled(),
        free_bytes=disk.free,
        total_bytes=disk.total,
        upkeep=schedule.current(),
    )
