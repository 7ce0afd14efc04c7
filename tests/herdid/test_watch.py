import io
import json
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av

from herdid.commands.drawing import muzzle_photo
from tests.farm import muzzle_lane, video_of
from tests.processes import wait_for, write_photos


@contextmanager
def camera(clips, began=None):
    """Plays one clip to each connection at its own pace, then hangs up. Notes in `began` when each starts."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not clips:
                return self.send_error(503)
            self.send_response(200)
            self.end_headers()
            start, options = time.monotonic(), {"flush_packets": "1"}
            (began if began is not None else []).append(start)
            with av.open(io.BytesIO(clips.pop(0))) as clip, av.open(self.wfile, "w", "mpegts", options) as sent:
                stream = sent.add_stream_from_template(clip.streams.video[0])
                for packet in (each for each in clip.demux() if each.dts is not None):
                    time.sleep(max(0, start + packet.dts * packet.time_base - time.monotonic()))
                    packet.stream = stream
                    sent.mux(packet)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://ann:secret@127.0.0.1:{server.server_port}/lane"
        server.shutdown()


@contextmanager
def watching(site, source, *options):
    """Yields a function that gives the lines printed so far."""
    output, errors = (site.data_dir.with_name(name) for name in ("watch.out", "watch.err"))
    with output.open("w") as out, errors.open("w") as err:
        command = [site.program, "watch", source, "--trait", "muzzle", "--json", *options]
        process = subprocess.Popen(command, env=site.env, stdout=out, stderr=err)

    def lines():
        assert process.poll() is None, errors.read_text()
        return [json.loads(line) for line in output.read_text().splitlines()]

    try:
        yield lines
    finally:
        process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0, errors.read_text()
    assert "secret" not in errors.read_text()


def test_watching_a_stream_that_drops_and_then_a_folder(site, tmp_path):
    site.serve()
    site.run(
        "enroll",
        write_photos(tmp_path / "herd", {"1/a.jpg": (1, 0), "2/a.jpg": (2, 0)}),
        "--trait",
        "muzzle",
        "--cropped",
    )
    clips = [video_of(muzzle_lane(animals)) for animals in ([1, 8], [2])]
    with camera(clips) as address, watching(site, address, "--camera", "Race") as lines:
        wait_for(lambda: len(lines()) == 3)
        assert [line["animal"] or line["decision"] for line in lines()] == ["1", "new", "2"]
    api = site.api()
    recordings = api.get(f"{site.url}/api/v1/videos/").json()["results"]
    assert len(recordings) == 2
    assert api.get(f"{site.url}/api/v1/videos/{recordings[0]['id']}/play/").content[4:8] == b"ftyp"
    assert site.run("export-passages").stdout.count("\n") == 4

    folder = write_photos(tmp_path / "camera", {"a.jpg": (1, 5)})
    (folder / "b.jpg").write_bytes(muzzle_photo(2, 5)[:5000])
    with watching(site, folder, "--cropped") as lines:
        assert [line["file"] for line in wait_for(lines)] == ["a.jpg"]
    (folder / "b.jpg").write_bytes(muzzle_photo(2, 5))
    with watching(site, folder, "--cropped") as lines:
        assert [(line["file"], line["animal"]) for line in wait_for(lines)] == [("b.jpg", "2")]
