"""The embedded PostgreSQL and Redis. Both listen only on Unix sockets in a private folder."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import quote

from herdid import paths
from herdid.services.binaries import POSTGRES_MAJOR, program
from herdid.services.daemon import Daemon, ServiceError


def socket_dir() -> Path:
    """Socket paths hold about 100 bytes, so they can't lie in a data folder of any depth."""
    link = paths.data_dir() / "run" / "sockets"
    folder = link.resolve()
    # After a reboot the folder is gone, and someone else may have made one of that name.
    owner = _postgres_account().get("user", os.geteuid())
    prefix = f"herdid-{zlib.crc32(bytes(paths.data_dir())):x}-"  # a copied data folder gets its own
    is_private = folder.is_dir() and folder.stat().st_uid == owner and folder.stat().st_mode & 0o077 == 0
    if not (is_private and folder.name.startswith(prefix)):
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir="/tmp")).resolve()
        _hand_to_postgres(folder)
        link.unlink(missing_ok=True)
        link.symlink_to(folder)
    return folder


def database_url(sockets: Path) -> str:
    return f"postgresql://herdid@{quote(str(sockets), safe='')}:5432/postgres"


def redis_url(sockets: Path) -> str:
    return f"unix://{sockets}/redis.sock"


def postgres(sockets: Path) -> Daemon:
    cluster = paths.data_dir() / "postgres"

    def prepare() -> None:
        if not cluster.exists():
            _create_cluster(cluster)
        if (made_by := (cluster / "PG_VERSION").read_text().strip()) != str(POSTGRES_MAJOR):
            raise ServiceError(
                f"This database is PostgreSQL {made_by}'s, and this HerdID runs {POSTGRES_MAJOR}. "
                "Make a backup with the HerdID that last ran it, and restore that into a new data folder."
            )
        # No server of ours is alive, and the process id in these may be a stranger's by now.
        (cluster / "postmaster.pid").unlink(missing_ok=True)
        (sockets / ".s.PGSQL.5432.lock").unlink(missing_ok=True)

    def is_ready() -> bool:
        import psycopg  # slow to import, and `herdid --help` comes through this module

        try:
            psycopg.connect(database_url(sockets)).close()
        except psycopg.OperationalError:
            return False
        return True

    settings = ["listen_addresses=", "port=5432", f"unix_socket_directories={sockets}", "jit=off"]
    settings += ["random_page_cost=1.1", "shared_buffers=256MB", "work_mem=16MB"]  # the defaults suit spinning disks
    return Daemon(
        "postgres",
        [program("postgres"), "-D", _as_seen_from_inside(cluster), *(f"--{setting}" for setting in settings)],
        is_ready=is_ready,
        prepare=prepare,
        stop_signal=signal.SIGINT,
        popen_options={"cwd": cluster, **_postgres_account()},
    )


def redis(sockets: Path) -> Daemon:
    path = sockets / "redis.sock"

    def is_ready() -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(path)) == 0

    options = ["--port", "0", "--unixsocket", str(path), "--unixsocketperm", "600", "--save", ""]
    return Daemon(
        "redis",
        [program("redis-server"), *options, "--locale-collate", "C"],
        is_ready=is_ready,
        popen_options={"cwd": sockets, **_postgres_account()},
    )


def _create_cluster(cluster: Path) -> None:
    unfinished = cluster.with_suffix(".new")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(mode=0o700)
    _hand_to_postgres(unfinished)
    options = ["--username=herdid", "--auth=trust", "--encoding=UTF8", "--locale=C"]
    options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]  # sorts alike on every system
    try:
        done = subprocess.run(
            [program("initdb"), "-D", _as_seen_from_inside(unfinished), *options],
            cwd=unfinished,
            capture_output=True,
            text=True,
            **_postgres_account(),
        )
    except PermissionError as error:
        raise ServiceError(
            f"PostgreSQL's user can't reach {paths.cache_dir()}. Set HERDID_CACHE_DIR to a folder that all can read."
        ) from error
    if done.returncode:
        raise ServiceError(f"The database could not be created: {done.stderr}")
    unfinished.rename(cluster)


def _postgres_account() -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if not paths.is_root():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _hand_to_postgres(folder: Path) -> None:
    if account := _postgres_account():
        os.chown(folder, account["user"], account["group"])


def _as_seen_from_inside(cluster: Path) -> Path:
    """Root's folders are closed to `nobody`, but a process started inside one can name it through /proc."""
    own_folder = Path("/proc/self/cwd")
    return own_folder if paths.is_root() and own_folder.exists() else cluster
