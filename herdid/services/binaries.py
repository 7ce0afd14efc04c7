"""Installs PostgreSQL, pgvector and Redis from conda-forge, once, into the shared cache."""

import asyncio
import os
import sys
from pathlib import Path

from herdid import paths
from herdid.services.daemon import ServiceError
from herdid.services.locks import locked

# A database folder opens only under the major version that made it.
POSTGRES_MAJOR = 18
PACKAGES = [f"postgresql {POSTGRES_MAJOR}.*", "pgvector >=0.8.1", "redis-server >=7"]


def program(name: str) -> Path:
    return _prefix() / "bin" / name


def ensure_installed() -> None:
    complete = _prefix() / ".complete"
    if complete.exists():
        return
    umask = os.umask(0o022)  # under root, another user runs these programs
    try:
        paths.cache_dir().mkdir(parents=True, exist_ok=True)
        with locked(paths.cache_dir() / "services.lock"):
            if not complete.exists():
                print("Downloading PostgreSQL and Redis. This happens once.", file=sys.stderr)
                asyncio.run(install(PACKAGES, _prefix()))
                complete.touch()
    except Exception as error:  # rattler's errors share no base class
        raise ServiceError(
            f"PostgreSQL and Redis could not be installed into {paths.cache_dir()}: {error}\n"
            "Check the internet connection, or set DATABASE_URL and REDIS_URL to use your own servers."
        ) from error
    finally:
        os.umask(umask)


def _prefix() -> Path:
    return paths.cache_dir() / f"services-pg{POSTGRES_MAJOR}"


async def install(packages: list[str], prefix: Path) -> None:
    import rattler

    downloads = paths.cache_dir() / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
