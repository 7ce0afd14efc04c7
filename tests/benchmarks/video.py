"""Scores and times video on lanes composed from cattle-coat. Run this file with pytest -s.

The detector learns from composed frames of the `enroll` crops. LANE_SEED composes other lanes.
"""

import csv
import os
import threading
import time
from collections import Counter
from itertools import count, islice, takewhile

import av
import numpy as np
import psutil
import pytest
from PIL import Image

from herd import videos
from herdid import paths
from recognition.vision import alignment
from recognition.vision.backbones import feature_maps
from recognition.vision.boxes import Box
from recognition.vision.encoder import Encoder
from recognition.vision.specs import DINO, DINO_LAST_LAYER, ENCODERS
from recognition.vision.whitening import Whitening
from tests import lanes
from tests.farm import muzzle_lane, yolo_line
from tests.herdid.test_watch import camera, watching
from tests.processes import Site, wait_for, write_photos
from tests.shared_data import SHARED_DATA, needs_shared_data

pytestmark = needs_shared_data
COATS, CLIPS, BODY = SHARED_DATA / "cattle-coat", SHARED_DATA / "video", ["--trait", "body"]
SEED = int(os.environ.get("LANE_SEED", "31"))
VOTES_NEEDED = 10 / 13  # seconds: the paper's ten frames, at its 13 frames a second


def passages_of(part, each, rng):
    """Each passage shows five of an animal's crops in turn."""
    made = []
    for folder in sorted((COATS / part).iterdir()):
        crops = [Image.open(path).convert("RGB") for path in sorted(folder.iterdir())]
        name = folder.name if part != "strangers" else f"stranger {folder.name}"
        made += [(name, [crops[i] for i in rng.permutation(len(crops))[:5]]) for _ in range(each)]
    return made


def shuffled(passages, rng):
    return [passages[index] for index in rng.permutation(len(passages))]


def teach_detector(site, folder, frames):
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    for number, (pixels, boxes) in enumerate(frames):
        Image.fromarray(pixels).save(folder / "images" / f"{number}.jpg", quality=92)
        (folder / "labels" / f"{number}.txt").write_text("".join(map(yolo_line, boxes)))
    site.run("import-boxes", folder, *BODY)
    print(site.run("train", "detector", *BODY).stdout)


def lane_frames():
    rng = np.random.default_rng(0)
    frames = islice(lanes.lane(shuffled(passages_of("enroll", 2, rng), rng), 0), 10, None, 29)
    return (
        (pixels, [each.boxes[time] for each in shown if each.boxes[time].width > 0.06])
        for time, pixels, shown in islice(frames, 30)
    )


def tracks_of(site, lines):
    """Each line's points."""
    api = site.api()
    video = api.get(f"{site.url}/api/v1/sightings/{lines[0]['sighting_id']}/").json()["media"]
    points = {line["sighting_id"]: set() for line in lines}
    for start in range(0, int(max(line["end"] for line in lines)) + 1, 120):
        for track in api.get(f"{site.url}/api/v1/videos/{video}/tracks/?start={start}").json():
            points[track["sighting_id"]] |= set(map(tuple, track["points"]))
    return [sorted(points[line["sighting_id"]]) for line in lines]


def tracked_once(tracks, walkers):
    """By walker, the index of its track: where it has exactly one, which is on no other animal."""
    found = {}
    for index, points in enumerate(tracks):
        counts = Counter(owner for owner in lanes.owners(points, walkers) if owner is not None)
        for owner, times in counts.items():
            if times >= 2:
                found.setdefault(owner, []).append(index if times >= counts.total() - 1 else None)
    return {owner: own[0] for owner, own in found.items() if len(own) == 1 and own[0] is not None}


def papers_vote(ranks_by_frame, needed):
    """The most frequent first rank, or else second rank, if it comes often enough."""
    for rank in (0, 1):
        (name, times), *_ = Counter(ranks[rank] for ranks in ranks_by_frame).most_common()
        if times >= needed:
            return name
    return None


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lanes")
    with Site(folder / "data") as site:
        site.serve()
        site.run("enroll", COATS / "enroll", *BODY, "--cropped")
        teach_detector(site, folder / "boxes", lane_frames())
        print(site.run("train", "recognizer", *BODY).stdout)
        yield site


def test_lanes(taught, tmp_path):
    site, rng = taught, np.random.default_rng(SEED)
    passages = shuffled(passages_of("known", 5, rng) + passages_of("strangers", 13, rng), rng)
    walkers = lanes.write_video(tmp_path / "lane.mp4", lanes.lane(passages, SEED))
    lines = site.identify(tmp_path / "lane.mp4", *BODY)
    tracks = tracks_of(site, lines)
    once = tracked_once(tracks, walkers)
    print(f"{len(walkers)} passages, {len(lines)} tracks, {len(once)} with exactly one")
    known, strangers = (
        [
            (walkers[owner].name, lines[index])
            for owner, index in once.items()
            if ("stranger" in walkers[owner].name) == side
        ]
        for side in (False, True)
    )
    print(f"known {len(known)}: first", sum(name == line["candidates"][0]["animal"] for name, line in known), end=", ")
    print(
        "wrong",
        sum(line["animal"] not in (None, name) for name, line in known),
        Counter(line["decision"] for _, line in known),
    )
    print(f"strangers {len(strangers)}:", Counter(line["decision"] for _, line in strangers))

    (tmp_path / "frames").mkdir()
    looks = {}
    for owner, index in once.items():
        for time_, *corners in tracks[index][::2]:
            looks.setdefault(time_, []).extend([(owner, Box(*corners))] * (corners[0] > 0.004 and corners[2] < 0.996))
    for frame in videos.frames(tmp_path / "lane.mp4"):
        for owner, box in looks.get(frame.time, ()):
            box.cut_from(frame.image()).save(tmp_path / "frames" / f"{owner}-{frame.time}.jpg", quality=92)
    ranks = {}
    for line in site.identify(tmp_path / "frames", *BODY, "--cropped"):
        ranks.setdefault(int(line["file"].partition("-")[0]), []).append(
            [each["animal"] for each in line["candidates"]]
        )
    for needed in (1, round(3 * VOTES_NEEDED), 4, 6):
        said = [(walkers[owner].name, papers_vote(each, needed)) for owner, each in ranks.items()]
        right, let_in = (
            sum(name == vote for name, vote in said),
            sum("stranger" in name and bool(vote) for name, vote in said),
        )
        wrong = sum(vote not in (None, name) for name, vote in said) - let_in
        print(f"the paper's vote at 3 frames a second, {needed} needed: right {right}, wrong {wrong}, let in {let_in}")


def repeat(source, target, times):
    with av.open(target, "w") as written:
        for turn in range(times):
            with av.open(source) as read:
                given = read.streams.video[0]
                stream = written.streams[0] if turn else written.add_stream_from_template(given)
                for packet in read.demux(given):
                    if packet.dts is not None:
                        packet.pts, packet.dts = (stamp + turn * given.duration for stamp in (packet.pts, packet.dts))
                        packet.stream = stream
                        written.mux(packet)


def test_speed_and_memory(taught, tmp_path):
    """The long video is the short one ten times over."""
    rng = np.random.default_rng(SEED + 1)
    endless = (passage for _ in count() for passage in shuffled(passages_of("known", 1, rng), rng))
    frames = takewhile(lambda frame: frame[0] < 60, lanes.lane(endless, SEED + 1, (1920, 1080), drops=0))
    lanes.write_video(tmp_path / "1.mp4", frames, options={"preset": "superfast", "crf": "23", "g": "50"})
    repeat(tmp_path / "1.mp4", tmp_path / "10.mp4", 10)
    for minutes in (1, 10):
        workers = psutil.Process(taught.pid("worker")).children()
        began, peak, lines = time.monotonic(), 0, []
        run = threading.Thread(
            target=lambda m=minutes, found=lines: found.extend(taught.identify(tmp_path / f"{m}.mp4", *BODY))
        )
        run.start()
        while run.is_alive():
            peak = max(peak, *(each.memory_info().rss for each in workers))
            time.sleep(0.2)
        pace = 60 * minutes / (time.monotonic() - began)
        print(f"{minutes} min: {len(lines)} passages, {pace:.2f} times real time, peak {peak / 1e6:.0f} MB")


def test_the_walking_cow(site, tmp_path):
    """Five of its frames teach the detector, and the others are scored."""
    site.serve()
    clip = CLIPS / "cow-walking.mp4"
    frames, rows = list(videos.frames(clip)), csv.reader((CLIPS / "cow-walking.csv").read_text().splitlines()[1:])
    true = [Box(*(int(edge) / side for edge, side in zip(row[1:], frames[0].size * 2, strict=True))) for row in rows]
    shown = range(1, len(frames), 25)
    teach_detector(site, tmp_path / "boxes", [(np.asarray(frames[index].image()), [true[index]]) for index in shown])
    lines = site.identify(clip, *BODY)
    unseen = {
        frame.time: box for index, (frame, box) in enumerate(zip(frames, true, strict=True)) if index not in shown
    }
    overlaps = [Box(*point[1:]).iou(unseen[point[0]]) for point in tracks_of(site, lines)[0] if point[0] in unseen]
    print(f"{len(lines)} track, from {lines[0]['start']} to {lines[0]['end']} s")
    print(f"IoU with the true boxes: mean {np.mean(overlaps):.2f}, least {min(overlaps):.2f}")


def test_blanking_the_background():
    """The crops have no true outlines, so the body is what the alignment takes it for. With the stock encoder."""
    encoder = Encoder(ENCODERS["body"][1], paths.weights_dir())

    def blanked(crop):
        (maps,) = feature_maps(DINO, paths.weights_dir(), [DINO_LAST_LAYER], [crop], (224, 224))
        body = Image.fromarray(alignment.body_in(maps[0].permute(1, 2, 0).numpy())).convert("L")
        mask = body.resize(crop.size, Image.Resampling.BILINEAR).point(lambda value: 255 * (value > 100))
        return Image.composite(crop, Image.new("RGB", crop.size), mask)

    for name, change in (("as they are", lambda crop: crop), ("blanked", blanked)):
        galleries, probes = (
            [
                encoder.embed(change(Image.open(path).convert("RGB")) for path in sorted(folder.iterdir()))
                for folder in sorted((COATS / part).iterdir())
            ]
            for part in ("enroll", "known")
        )
        whiten = Whitening.fit(galleries)
        centers = whiten(np.stack([vectors.mean(axis=0) for vectors in galleries]))
        print(
            name,
            np.concatenate(
                [(whiten(own) @ centers.T).argmax(axis=1) == index for index, own in enumerate(probes)]
            ).mean(),
        )


def test_how_soon_a_stream_names_an_animal(site, tmp_path):
    """Drawn muzzles, served on loopback at their own pace. The first loads the networks."""
    site.serve()
    site.run(
        "enroll",
        write_photos(tmp_path / "herd", {f"{n}/a.jpg": (n, 0) for n in range(8)}),
        "--trait",
        "muzzle",
        "--cropped",
    )
    walkers, began, delays = lanes.write_video(tmp_path / "lane.mp4", muzzle_lane(range(12))), [], []
    with camera([(tmp_path / "lane.mp4").read_bytes()], began) as address, watching(site, address) as lines:
        for number, walker in enumerate(walkers):
            wait_for(lambda number=number: len(lines()) > number, 30)
            delays.append(round(time.monotonic() - began[0] - max(walker.boxes), 1))
    print("seconds from leaving the picture to being printed:", delays)
