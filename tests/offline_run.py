"""A full run, for a network namespace of its own. Prints how often anything tried to reach another machine."""

import fcntl
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

from tests.processes import Site

SET_INTERFACE_FLAGS, UP = 0x8914, 1


def attempts():
    """The kernel's own counts, so libraries in any language show: packets with no route, and name look-ups."""
    rows = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
    counts = {
        names[0] + name: value
        for names, values in zip(rows[::2], rows[1::2], strict=True)
        for name, value in zip(names, values, strict=True)
    }
    with suppress(FileNotFoundError):
        counts |= dict(line.split() for line in Path("/proc/net/snmp6").read_text().splitlines())
    return sum(
        int(counts.get(name, 0))
        for name in ("Ip:OutNoRoutes", "Udp:OutDatagrams", "Ip6OutNoRoutes", "Udp6OutDatagrams")
    )


def main(folder):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    with socket.socket() as probe:
        fcntl.ioctl(probe, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    with Site(folder / "data") as site:
        site.env = {name: value for name, value in site.env.items() if not name.lower().endswith("_proxy")}
        site.serve()
        site.run("enroll", folder / "herd", "--trait", "muzzle")
        print(*(line["animal"] for line in site.identify(folder / "lane.mp4", "--trait", "muzzle")))
        site.run("import-boxes", folder / "boxes.zip", "--trait", "face")
        site.run("train", "detector", "--trait", "face", "--recipe", "yolov8n", "--from-scratch", "--minutes", "0.01")
        site.run("backup", folder / "backup.zip")
        assert site.api().get(f"{site.url}/api/v1/sightings/").ok
    print(attempts())
    with socket.socket() as probe:  # shows that an attempt would count. No route leads out of this namespace
        probe.connect_ex(("192.0.2.1", 9))
    print(attempts())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
