"""An installation of its own, run through the real `herdid` command."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import requests

from herdid.commands.drawing import muzzle_photo


def wait_for(condition, seconds=120):
    """A costly condition is asked seldom, or it would take the cores from the workers that it waits for."""
    deadline = (asked := time.monotonic()) + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(min(0.5, max(0.1, 10 * (time.monotonic() - asked))))
        asked = time.monotonic()
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def write_photos(folder, photos):
    """`photos` maps a path to a drawn animal's number and shot."""
    for path, drawn in photos.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(muzzle_photo(*drawn))
    return folder


class Site:
    def __init__(self, data_dir, **settings):
        self.data_dir = data_dir
        inherited = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        self.env = inherited | {"HERDID_DATA_DIR": str(data_dir)} | settings
        self.program = Path(sys.executable).with_name("herdid")
        self.server = None
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.server and self.server.poll() is None:
            self.stop()
        self.kill_services()

    def kill_services(self):
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def run(self, *args, status=0):
        done = subprocess.run(
            [self.program, *map(str, args)], env=self.env, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == status, done.stderr
        return done

    def identify(self, *args):
        return [json.loads(line) for line in self.run("identify", *args, "--json").stdout.splitlines()]

    def start(self, *args):
        """Runs a command that stays. Returns what it printed on starting."""
        output = self.data_dir.with_suffix(".out")
        with output.open("w") as file:
            self.server = subprocess.Popen([self.program, *args], env=self.env, stdout=file, stderr=file)
        wait_for(lambda: "is running" in output.read_text() or self.server.poll() is not None)
        assert self.server.poll() is None, output.read_text()
        return output.read_text()

    def serve(self, *options):
        """Returns the link that makes the first account, if one is printed."""
        link = re.search(r"http\S+/setup/\S+", self.start("serve", "--port", str(self.port), *options))
        wait_for(self.is_healthy)
        return link and link[0]

    def is_working(self):
        return bool(psutil.Process(self.pid("worker")).children())

    def stop(self):
        self.server.send_signal(signal.SIGINT)
        return self.server.wait(60)

    def is_healthy(self):
        try:
            return requests.get(f"{self.url}/healthz", timeout=10).status_code == 200
        except requests.ConnectionError:
            return False

    def api(self):
        session = requests.Session()
        session.headers["Authorization"] = f"Bearer {self.run('token', 'tests').stdout.strip()}"
        return session

    def pid(self, service):
        return int((self.data_dir / "run" / f"{service}.pid").read_text().split()[0])

    def processes(self):
        """All that run inside the data folder or a socket folder of it."""
        places = (str(self.data_dir), str((self.data_dir / "run" / "sockets").resolve()))
        return [
            process
            for process in psutil.process_iter(["cwd", "cmdline"])
            if (process.info["cwd"] or "").startswith(places)
        ]
