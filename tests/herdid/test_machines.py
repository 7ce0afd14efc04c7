from collections import Counter
from contextlib import ExitStack

from herdid.commands.drawing import muzzle_photo
from tests import servers
from tests.farm import muzzle_lane, video_of
from tests.processes import Site, wait_for


def test_two_workers_share_a_herd_through_a_bucket_and_register_each_stranger_once(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with ExitStack() as stack:
        shared = stack.enter_context(servers.database_and_queue()) | stack.enter_context(
            servers.bucket(tmp_path / "s3")
        )
        site, *workers = (stack.enter_context(Site(tmp_path / name, **shared)) for name in ("site", "one", "two"))
        site.serve("--no-worker")
        for worker in workers:
            worker.start("worker")
        api, base = site.api(), f"{site.url}/api/v1"
        api.patch(f"{base}/herds/1/", json={"registers_automatically": True}).raise_for_status()

        def send(files, cropped):
            batch = api.post(f"{base}/batches/", json={"purpose": "identify", "cropped": cropped}).json()["id"]
            for name, content in files.items():
                api.post(f"{base}/batches/{batch}/files/", files={"file": (name, content)}).raise_for_status()

        def all_named(count):
            found = api.get(f"{base}/sightings/?page_size=500").json()["results"]
            return len(found) >= count and all(each["animal"] for each in found) and found

        wait_for(lambda: all(worker.is_working() for worker in workers))
        send({f"{animal}-{shot}.jpg": muzzle_photo(animal, shot) for animal in range(8) for shot in range(6)}, True)
        sightings = wait_for(lambda: all_named(48), 300)
        assert sorted(Counter(each["animal"] for each in sightings).values()) == [6] * 8
        assert api.get(f"{base}/animals/").json()["count"] == 8
        handled = [{path.name for path in worker.data_dir.glob("media/previews/*/*/*")} for worker in workers]
        assert all(handled)
        assert sum(map(len, handled)) == len(set.union(*handled)) == 48

        send({"lane.mp4": video_of(muzzle_lane([3]))}, False)
        passage = next(each for each in wait_for(lambda: all_named(49)) if each["start"] is not None)
        wait_for(lambda: api.get(f"{base}/videos/{passage['media']}/play/").ok)
        assert all(api.get(each["crop_url"]).ok for each in (passage, sightings[0]))
