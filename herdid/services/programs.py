"""Our own background programs: the Celery workers and the web server."""

import os
import signal
import socket
import sys

from herdid.services.daemon import Daemon, ServiceError

# Else the C library hands each array of a megabyte back to the system, and faults it in again for the next.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20)}
_KEEP_MEMORY["MALLOC_ARENA_MAX"] = "2"  # each arena keeps its own


def worker_processes() -> int:
    """At least two, so that one computes while the other waits for the database. Each needs about 1 GB."""
    return min(4, max(2, (os.cpu_count() or 1) // 2))


def worker() -> Daemon:
    return _celery("worker", "celery", worker_processes(), 10)


def trainer() -> Daemon:
    """A queue of its own, so that photos keep flowing while a model trains."""
    return _celery("trainer", "training", 1, 19)


def _celery(name: str, queue: str, processes: int, niceness: int) -> Daemon:
    # Pages come first, then photos. Stopping it in mid-task loses nothing: job state is in PostgreSQL.
    options = [
        f"--concurrency={processes}",
        "--without-gossip",
        "--without-mingle",
        "--without-heartbeat",
        "--loglevel=WARNING",
    ]
    command = [sys.executable, "-m", "celery", "--app=herdid.celery", "--quiet", "worker", f"--queues={queue}"]
    return Daemon(name, [*command, *options], stop_signal=signal.SIGKILL, niceness=niceness, environment=_KEEP_MEMORY)


def web(host: str, port: int) -> Daemon:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET

    def require_free_port() -> None:
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            raise ServiceError(f"Can't listen on {host}, port {port}: {error.strerror}. Try --port.") from error

    def is_ready() -> bool:
        with socket.socket(family) as probe:
            return probe.connect_ex((host, port)) == 0

    options = ["--workers=2", "--threads=6", "--preload", "--graceful-timeout=3", "--no-control-socket"]
    return Daemon(
        "web",
        [sys.executable, "-m", "gunicorn", f"--bind={address(host, port)}", *options, "herdid.wsgi"],
        is_ready=is_ready,
        prepare=require_free_port,
    )


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
