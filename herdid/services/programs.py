"""Our own background programs: the Celery workers and the web server."""

import signal
import socket
import sys

from herdid.services.daemon import Daemon, ServiceError


def worker() -> Daemon:
    return _celery("worker", "celery")


def trainer() -> Daemon:
    """A queue of its own, so that photos keep flowing while a model trains."""
    return _celery("trainer", "training")


def _celery(name: str, queue: str) -> Daemon:
    # One child, which uses every core. Stopping it in mid-task loses nothing: job state is in PostgreSQL.
    options = ["--concurrency=1", "--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    command = [sys.executable, "-m", "celery", "--app=herdid.celery", "--quiet", "worker", f"--queues={queue}"]
    return Daemon(name, [*command, *options], stop_signal=signal.SIGKILL)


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
