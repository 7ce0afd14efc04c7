"""Servers on loopback, as another machine would offer them."""

import asyncio
import json
import os
import subprocess
from contextlib import contextmanager, suppress

import boto3
import botocore.exceptions
import psycopg
from botocore.config import Config

from herdid import paths
from herdid.services import binaries
from tests.processes import free_port, wait_for


@contextmanager
def process(command, **options):
    running = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield running
    finally:
        running.kill()
        running.wait()


@contextmanager
def database_and_queue():
    """Yields the settings for an empty database on the tests' own server, and a Redis of its own."""
    port, address = free_port(), os.environ["DATABASE_URL"]
    with psycopg.connect(address, autocommit=True) as server:
        server.execute(f"CREATE DATABASE site_{port}")
        with process(
            [
                binaries.program("redis-server"),
                "--bind",
                "127.0.0.1",
                "--port",
                port,
                "--save",
                "",
                "--locale-collate",
                "C",
            ]
        ):
            yield {
                "DATABASE_URL": f"{address.rpartition('/')[0]}/site_{port}",
                "REDIS_URL": f"redis://127.0.0.1:{port}/0",
            }
        server.execute(f"DROP DATABASE site_{port} WITH (FORCE)")


@contextmanager
def bucket(folder):
    """Yields the settings for a bucket on SeaweedFS."""
    prefix = paths.cache_dir() / "seaweedfs"
    if not (prefix / "bin" / "weed").exists():
        asyncio.run(binaries.install(["seaweedfs"], prefix))
    folder.mkdir()
    keys = {"accessKey": "herdid", "secretKey": "hay-bale-42"}
    (folder / "s3.json").write_text(
        json.dumps(
            {"identities": [{"name": "herdid", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}]}
        )
    )
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    options = {"dir": folder, "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.config": folder / "s3.json", **ports}
    options |= {"master.volumeSizeLimitMB": 64, "volume.max": 20, "master.telemetry": "false"}
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    client = boto3.client(
        "s3",
        "us-east-1",
        endpoint_url=endpoint,
        aws_access_key_id=keys["accessKey"],
        aws_secret_access_key=keys["secretKey"],
        config=Config(retries={"total_max_attempts": 1}, read_timeout=5),
    )

    def is_ready():
        with suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            client.create_bucket(Bucket="herdid")
        with suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return client.put_object(Bucket="herdid", Key="ready", Body=b"yes")

    with process(
        [prefix / "bin" / "weed", "server", "-s3", *(f"-{name}={value}" for name, value in options.items())], cwd=folder
    ):
        wait_for(is_ready)
        names = ["BUCKET", "ENDPOINT", "ACCESS_KEY", "SECRET_KEY"]
        yield {
            f"HERDID_S3_{name}": value for name, value in zip(names, ["herdid", endpoint, *keys.values()], strict=True)
        }
