"""Where an installation keeps its files."""

import os
from pathlib import Path

from platformdirs import PlatformDirs

_PLATFORM = PlatformDirs("herdid", appauthor=False)


def is_root() -> bool:
    return os.geteuid() == 0


def data_dir() -> Path:
    return _folder("HERDID_DATA_DIR", _PLATFORM.user_data_path)


def cache_dir() -> Path:
    """Downloads shared by all data folders. Root's lie outside its home, where PostgreSQL's user can run them."""
    return _folder("HERDID_CACHE_DIR", _PLATFORM.site_cache_path if is_root() else _PLATFORM.user_cache_path)


def weights_dir() -> Path:
    return _folder("HERDID_WEIGHTS_DIR", cache_dir() / "weights")


def secret_key_file() -> Path:
    return data_dir() / "secret-key"


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()
