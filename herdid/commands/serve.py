import contextlib
import logging
import os
import sys
import time
import webbrowser
from collections.abc import Callable
from threading import Thread

import click
import segno
from django.db import connection
from django.urls import reverse

from herd import accounts, storage
from herd.errors import Refused
from herd.models import Media
from herdid import network, paths
from herdid.commands.runtime import Runtime
from herdid.services import programs
from herdid.services.daemon import ServiceError
from herdid.services.locks import try_lock
from recognition import nightly
from recognition.upkeep import schedule

EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
CHORES_SECONDS = 60

logger = logging.getLogger(__name__)


class _Chores:
    """What a running command does by itself. It is never done."""

    def __init__(self, *chores: Callable[[], None]) -> None:
        self._chores, self._next_at, self._thread = chores, 0.0, Thread()

    def __call__(self) -> bool:
        if time.monotonic() >= self._next_at and not self._thread.is_alive():  # a backup may take hours
            self._next_at, self._thread = time.monotonic() + CHORES_SECONDS, Thread(target=self._run, daemon=True)
            self._thread.start()
        return False

    def _run(self) -> None:
        for chore in self._chores:
            try:
                chore()
            except Exception:
                logger.exception("A chore failed, and is tried again later")
            finally:
                connection.close()


def serve(runtime: Runtime, host: str, port: int, open_browser: bool) -> None:
    with (runtime.installation.run_dir / "serve.lock").open("a") as serving:
        if not try_lock(serving):
            raise ServiceError(f"HerdID is already serving {paths.data_dir()}.")
        if host not in ("127.0.0.1", "localhost", "::1"):
            os.environ.setdefault("HERDID_ALLOWED_HOSTS", "*")  # we can't know what other devices call this machine
            for own in network.local_addresses()[:1] if host in EVERY_ADDRESS else [host]:
                os.environ.setdefault("HERDID_PHONE_ADDRESS", f"http://{programs.address(own, port)}/")
        web = programs.web(host, port)
        web.stop()  # one left by a crash
        try:
            with contextlib.suppress(KeyboardInterrupt):
                runtime.installation.start(web)
                _announce(f"http://{programs.address(EVERY_ADDRESS.get(host, host), port)}", open_browser)
                runtime.wait_until(_Chores(nightly.do_what_is_due, schedule.do_what_is_due), pause=1)
        finally:
            web.stop()


def work(runtime: Runtime) -> None:
    if (photo := Media.objects.filter(duration=None).last()) and not photo.original.exists():
        raise Refused("This machine can't reach the site's photos. Give it the same HERDID_S3_ settings as the site.")
    click.echo("The worker is running. Ctrl+C stops it.")
    with contextlib.suppress(KeyboardInterrupt):
        runtime.wait_until(_Chores(storage.thin_cache), pause=1)


def _announce(site: str, open_browser: bool) -> None:
    message = f"HerdID is running at {site}/ with its data in {paths.data_dir()}. Ctrl+C stops it."
    if key := accounts.setup_key():
        site += reverse("setup", args=[key])
        message += f"\nMake the first account with this one-time link:\n\n    {site}\n"
    if (for_phones := os.environ.get("HERDID_PHONE_ADDRESS")) and sys.stdout.isatty():
        segno.make_qr(for_phones).terminal(compact=True)
        click.echo(f"Phones on this network can scan that, or open {for_phones}")
    click.echo(message)
    # Without a screen, Python would start a text browser in this terminal.
    if open_browser and (os.uname().sysname == "Darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)):
        webbrowser.open(site)
