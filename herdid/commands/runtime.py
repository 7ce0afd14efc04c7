"""What every command stands on: running services, a migrated database and a worker."""

import logging
import signal
import socket
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from herd.errors import Refused
from herdid import paths
from herdid.services import programs
from herdid.services.daemon import ServiceError
from herdid.services.installation import Installation

if TYPE_CHECKING:
    from rich.progress import Progress

    from herd.models import Herd

TEND_SECONDS = 2
MOST_RESTARTS = 5
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
logger = logging.getLogger(__name__)


class Runtime:
    def __init__(self, installation: Installation, trains: bool = True) -> None:
        self.installation, self._trains = installation, trains
        self._was_stalled = False

    def herd(self, name: str | None) -> "Herd":
        from herd.herds import only_herd
        from herd.models import Herd

        if name is None:
            return only_herd(Herd.objects.all(), "--herd")
        if herd := Herd.objects.filter(name__iexact=name.strip()).first():
            return herd
        raise Refused(f"There is no herd called {name}. The herds are: {', '.join(map(str, Herd.objects.all()))}.")

    def wait_until(self, is_done: Callable[[], bool], pause: float = 0.1) -> None:
        """Meanwhile restarts services that died, and wakes the worker for work whose message was lost."""
        from django.db import OperationalError, connection

        tended_at, failures = 0.0, 0
        while True:
            try:
                if time.monotonic() - tended_at > TEND_SECONDS:
                    tended_at = time.monotonic()
                    self._tend()
                    failures = 0
                if is_done():
                    return
            except OperationalError as error:
                logger.warning("Waiting for the database: %s", error)
                connection.close()
                time.sleep(1)
            except ServiceError:  # such as PostgreSQL, until the children of its killed server have left
                if (failures := failures + 1) == MOST_RESTARTS:
                    raise
            time.sleep(pause)

    def _tend(self) -> None:
        from recognition import queue

        self.installation.revive()
        for herd_id in queue.herds_with_work():
            queue.wake(herd_id)
        if self.installation.runs(programs.worker()):
            queue.note_worker(f"{socket.gethostname()} ({zlib.crc32(bytes(paths.data_dir())):x})")
        for training in queue.unattended_trainings():
            if self._trains:
                self.installation.start(programs.trainer())  # only now: most commands never need it
            queue.wake_trainer(training.pk)
        is_stalled = queue.is_stalled()
        if is_stalled and not self._was_stalled:
            logger.warning("No photo has been finished for two minutes. See %s", programs.worker().log)
        self._was_stalled = is_stalled


@contextmanager
def running(with_worker: bool = True, trains: bool = True, upgrades: bool = True) -> Iterator[Runtime]:
    for stop in STOP_SIGNALS:
        if stop == signal.SIGINT or signal.getsignal(stop) != signal.SIG_IGN:  # nohup means it
            signal.signal(stop, signal.default_int_handler)
    with Installation() as installation:
        try:
            with installation.exclusively():
                _prepare_django(upgrades)
            if with_worker:  # only now, so that it never works on a schema that is not its own
                installation.start(programs.worker())
            yield Runtime(installation, trains)
        finally:
            for stop in STOP_SIGNALS:  # a second Ctrl+C must not leave services behind
                signal.signal(stop, signal.SIG_IGN)


def progress_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    return Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), refresh_per_second=3
    )


def _prepare_django(upgrades: bool) -> None:
    import django
    from django.db import DatabaseError
    from tzlocal import get_localzone_name

    local_zone = get_localzone_name() or "UTC"  # before Django sets this process's to UTC
    django.setup()
    from herd.herds import ensure_first_herd
    from recognition import queue
    from recognition.locks import Lock, held

    try:
        with held(Lock.SCHEMA, 0, waits=True):  # another machine may be starting too
            if upgrades:
                _upgrade()
                ensure_first_herd(local_zone)
    except DatabaseError as error:
        raise ServiceError(f"The database is not usable. It must be PostgreSQL with pgvector.\n{error}") from error
    if upgrades and not queue.is_reachable():
        raise ServiceError("Redis can't be reached. Check REDIS_URL.")


def _upgrade() -> None:
    from recognition.upkeep import backups, database

    if database.unknown(database.applied()):
        raise ServiceError(
            "A newer HerdID has upgraded this data. Use that one, or restore the backup that it made in "
            f"{paths.data_dir() / 'backups'}."
        )
    if database.is_behind():
        if backups.is_in_use():
            print(f"Upgrading. The records as they were are in {backups.safeguard('upgrade')}.", file=sys.stderr)
        database.migrate()
