"""A background process that outlives the command that started it, so that the next command can adopt it."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from herdid import paths

START_SECONDS = 300  # PostgreSQL may replay its log after a power cut
STOP_SECONDS = 20
LOG_BYTES = 10_000_000


class ServiceError(Exception):
    """A service can't run. The message says what to do about it."""


@dataclass
class Daemon:
    name: str
    command: list[str | Path]
    is_ready: Callable[[], bool] = lambda: True
    prepare: Callable[[], None] = lambda: None
    stop_signal: signal.Signals = signal.SIGTERM
    niceness: int = 0
    environment: dict[str, str] = field(default_factory=dict)
    popen_options: dict[str, Any] = field(default_factory=dict)

    @property
    def log(self) -> Path:
        return paths.data_dir() / "logs" / f"{self.name}.log"

    def ensure_running(self) -> None:
        if not self._leader():
            self.stop()
            self.prepare()
            self._spawn()
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            if not self._leader() or time.monotonic() > deadline:
                last_lines = "\n".join(self.log.read_text(errors="replace").splitlines()[-8:])
                raise ServiceError(f"{self.name} did not start. The end of {self.log}:\n{last_lines}")
            time.sleep(0.03)

    def stop(self) -> None:
        if leader := self._leader():
            with contextlib.suppress(psutil.NoSuchProcess):
                leader.send_signal(self.stop_signal)
            deadline = time.monotonic() + STOP_SECONDS
            while self._leader() and time.monotonic() < deadline:
                time.sleep(0.02)
        # Children of a killed leader keep its port and its locks. They inherited its mark.
        if self._record.exists():
            for process in psutil.process_iter(["environ"]):
                if (process.info["environ"] or {}).get("HERDID_SERVICE") == str(self._record):
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()
            self._record.unlink()

    @property
    def _record(self) -> Path:
        return paths.data_dir() / "run" / f"{self.name}.pid"

    def _spawn(self) -> None:
        self.log.parent.mkdir(exist_ok=True)
        if self.log.exists() and self.log.stat().st_size > LOG_BYTES:
            self.log.replace(self.log.with_suffix(".old"))
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                env={**self.environment, **os.environ, "HERDID_SERVICE": str(self._record)},
                **{"cwd": paths.data_dir(), **self.popen_options},
            )
        self._record.write_text(self._identity(psutil.Process(process.pid)))
        if self.niceness:
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, self.niceness)
                Path(f"/proc/{process.pid}/autogroup").write_text(str(self.niceness))  # Linux weighs whole sessions

    def _leader(self) -> psutil.Process | None:
        try:
            recorded = self._record.read_text()
            process = psutil.Process(int(recorded.partition(" ")[0]))
            if process.status() == psutil.STATUS_ZOMBIE:
                process.wait(0)
                return None
            return process if self._identity(process) == recorded else None
        except (FileNotFoundError, ValueError, psutil.Error):
            return None

    def _identity(self, process: psutil.Process) -> str:
        """Process ids come round again, and a copied data folder must not adopt its original's services."""
        started_after_boot = process.create_time() - psutil.boot_time()  # holds when the clock is set
        return f"{process.pid} {started_after_boot:.2f} {self._record}"
