"""Shares one set of services between all the commands that are running on a data folder."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Self

from herdid import paths
from herdid.services import binaries, programs, stores
from herdid.services.daemon import Daemon, ServiceError
from herdid.services.locks import locked, try_lock


class Installation:
    """While open, the database and the queue run and the environment points Django at them.

    Every command holds a shared lock on one file. Whoever leaves and finds it otherwise free stops the services.
    """

    def __init__(self) -> None:
        self.run_dir = paths.data_dir() / "run"
        self._daemons: list[Daemon] = []
        self._sockets: Path | None = None

    def __enter__(self) -> Self:
        try:
            paths.data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
            self.run_dir.mkdir(exist_ok=True)
            self._presence = (self.run_dir / "commands.lock").open("a")
        except OSError as error:
            raise ServiceError(f"Can't use {paths.data_dir()}: {error.strerror}. Set HERDID_DATA_DIR.") from error
        os.umask(0o077)
        os.environ["HERDID_DATA_DIR"] = str(paths.data_dir())
        os.environ["DJANGO_SETTINGS_MODULE"] = "herdid.settings"
        try:
            with self.exclusively():
                if try_lock(self._presence):
                    for daemon in (programs.worker(), programs.trainer()):
                        daemon.stop()  # one left by a crash may run an earlier release's code
                fcntl.flock(self._presence, fcntl.LOCK_SH)
                _ensure_secret_key()
                self._add_stores()
            self.revive()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self.exclusively(), self._presence:
            if try_lock(self._presence):
                for daemon in [programs.worker(), programs.trainer(), *reversed(self._daemons)]:
                    daemon.stop()
                if self._sockets:
                    shutil.rmtree(self._sockets)
                    (self.run_dir / "sockets").unlink()

    def exclusively(self) -> AbstractContextManager[None]:
        """Keeps other commands from starting, stopping or migrating meanwhile."""
        return locked(self.run_dir / "change.lock")

    @contextmanager
    def alone(self) -> Iterator[None]:
        """No other command runs on this data folder, and none starts meanwhile."""
        with self.exclusively():
            is_alone = try_lock(self._presence)
            fcntl.flock(self._presence, fcntl.LOCK_SH)
            if not is_alone:
                raise ServiceError("HerdID is running on this data folder. Stop it first.")
            yield

    def runs(self, daemon: Daemon) -> bool:
        return daemon.name in (each.name for each in self._daemons)

    def start(self, daemon: Daemon) -> None:
        if not self.runs(daemon):
            self._daemons.append(daemon)
        self.revive()

    def revive(self) -> None:
        """Starts whichever of this command's services is not running."""
        with self.exclusively():
            for daemon in self._daemons:
                daemon.ensure_running()

    def _add_stores(self) -> None:
        for variable, url, daemon in [
            ("DATABASE_URL", stores.database_url, stores.postgres),
            ("REDIS_URL", stores.redis_url, stores.redis),
        ]:
            if not os.environ.get(variable):
                binaries.ensure_installed()
                self._sockets = stores.socket_dir()
                os.environ[variable] = url(self._sockets)
                self._daemons.append(daemon(self._sockets))


def _ensure_secret_key() -> None:
    file = paths.secret_key_file()
    if not (file.exists() and file.stat().st_size):
        file.write_text(secrets.token_urlsafe(50))
