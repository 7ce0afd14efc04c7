import csv
import io
from datetime import timedelta
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from annotation import queue as labeling
from herd import cameras
from herd.errors import Conflict, Refused
from herd.models import Role
from herdid.commands.drawing import muzzle_photo
from recognition import actions, answers, corrections, lives, results, tracks, uploads
from recognition.models import Gallery, Job
from recognition.worker import footage
from recognition.worker.steps import step
from tests.farm import fresh, muzzle_lane, register, side_by_side, video_of


@cache
def lane_of(*animals):
    return video_of(muzzle_lane(animals), container_options={"movflags": "faststart"})


def run(farm, content, **options):
    (result,) = farm.run("identify", {"lane.mp4": content}, cropped=False, **options)
    return result


def names(farm):
    return [each.animal.tag if each.animal else each.status for each in tracks.passages(farm.herd)]


def test_each_passage_is_one_sighting_and_confirming_it_enrolls_its_frames(farm, manager, api):
    farm.enroll(1, 2)
    result = run(farm, lane_of(1, 8, 2, 1, 8))
    lines = results.lines([result])
    assert [line["animal"] or line["decision"] for line in lines] == ["1", "new", "2", "1", "new"]
    assert all(earlier["start"] < later["start"] < later["end"] for earlier, later in pairwise(lines))
    assert lines[1]["group"] == lines[4]["group"]

    stranger = register(result.sightings[1], "800", manager)
    farm.work()
    assert Gallery.objects.get(animal=stranger).size == result.sightings[1].crops.count() > 1
    assert names(farm) == ["1", "800", "2", "1", "800"]

    video = result.item.media_id
    exported = b"".join(api.get(f"/api/v1/exports/passages/?video={video}").streaming_content).decode("utf-8-sig")
    first, *others = csv.DictReader(io.StringIO(exported))
    assert (first["file"], first["tag"], first["candidate_1"], first["candidate_2"], len(others)) == (
        "lane.mp4",
        "1",
        "1",
        "2",
        4,
    )
    part = api.get(f"/api/v1/videos/{video}/play/", headers={"Range": "bytes=4-7"})
    assert (part.status_code, b"".join(part.streaming_content)) == (206, b"ftyp")
    assert [each["animal"] for each in api.get(f"/api/v1/videos/{video}/tracks/?seconds=1").json()] == ["1"]


def test_two_tracks_at_one_time_are_never_one_animal(farm, manager):
    (animal,) = farm.enroll(1)
    twins = [(n / 25, np.asarray(Image.open(io.BytesIO(side_by_side(1, 1)))), []) for n in range(0, 24, 4)]
    first, second = run(farm, video_of(twins)).sightings
    assert names(farm) == ["unsure", "unsure"]
    answers.answer([first], manager, animal)
    with pytest.raises(Refused, match="Correct that one first"):
        answers.answer([second], manager, animal)
    with pytest.raises(Refused, match="at the same time"):
        tracks.join([first, second], manager)
    with pytest.raises(Refused, match="side by side"):
        corrections.merge(register(second, "2", manager), animal, manager)


def test_splitting_and_joining_are_undone_exactly(farm, manager):
    (animal,) = farm.enroll(1)
    (whole,) = run(farm, lane_of(1)).sightings
    answers.answer([whole], manager, animal)
    size = Gallery.objects.get().size
    with pytest.raises(Refused, match="within the passage"):
        tracks.split(whole, 99, manager)

    split = tracks.split(whole, whole.crop.at, manager)
    farm.work()
    first, second = tracks.passages(farm.herd)
    assert (first.start, second.start, second.end, second.animal) == (whole.start, whole.crop.at, whole.end, animal)
    assert Gallery.objects.get().size == 1
    with pytest.raises(Conflict, match="split, joined or replaced"):
        answers.answer([whole], manager, animal, overrule=True)

    confirmation = answers.answer([second], manager, animal)
    joined = tracks.join([second, first], manager)
    farm.work()
    (again,) = tracks.passages(farm.herd)
    assert (again.status, again.span, again.track.points) == ("confirmed", whole.span, whole.track.points)
    with pytest.raises(Conflict):
        actions.undo(split, manager)
    actions.undo(joined, manager)
    with pytest.raises(Conflict):
        actions.undo(split, manager)
    for action in (confirmation, split):
        actions.undo(action, manager)
    farm.work()
    assert (list(tracks.passages(farm.herd)), fresh(whole).status, Gallery.objects.get().size) == (
        [whole],
        "confirmed",
        size,
    )


def test_a_cut_video_gives_what_it_holds_and_says_so(farm):
    farm.enroll(1)
    content = lane_of(1, 8, 2, 1, 8)
    first, *others = results.lines([run(farm, content[: len(content) // 3])])
    assert (first["animal"], len(others) < 3) == ("1", True)
    assert "cut short" in first["reason"]


def test_a_video_goes_on_after_its_worker_is_lost_and_lets_photos_by(farm, monkeypatch):
    monkeypatch.setattr(footage, "SLICE_SECONDS", 0)
    farm.enroll(1, 2)
    farm.upload("identify", {"lane.mp4": lane_of(1, 8, 2, 1, 8)}, cropped=False)
    while (stored := len(names(farm))) < 2:
        step(farm.herd)
    assert stored < 5
    footage._runs.clear()
    urgent = uploads.send_ahead(farm.herd, "a.jpg", io.BytesIO(muzzle_photo(2, 9)), ["muzzle"], True, None)
    step(farm.herd)
    assert (urgent.jobs.get().state, len(names(farm))) == ("done", stored)
    farm.work()
    assert names(farm) == ["1", "new", "2", "1", "new"]


def test_running_again_keeps_names_and_follows_a_new_region(farm):
    farm.enroll(1)
    camera = cameras.named(farm.herd, "Lane")
    result = run(farm, lane_of(1, 8), camera=camera)
    assert run(farm, lane_of(1, 8), camera=camera).sightings == result.sightings

    cameras.save(camera, region=[0, 0, 1, 0.6])
    uploads.run_again(result.item.batch, "muzzle", False)
    farm.work()
    assert list(tracks.passages(farm.herd)) == result.sightings[:1]
    assert result.item.jobs.get().reason == "2 partly visible animals were passed over."


def test_a_clip_in_an_animals_folder_enrolls_it_and_its_time_can_be_corrected(farm):
    clips = {"17/a.mp4": lane_of(1), "18/a.mp4": lane_of(8, 2)}
    alone, pair = farm.run("enroll", clips, cropped=False)
    assert names(farm).count("17") == 1
    assert "several animals" in pair.reason
    assert farm.identify((1, 9))[0].animal.tag == "17"

    then = timezone.now() - timedelta(3)
    lives.correct_batch(alone.item.batch, first_taken_at=then)
    later = fresh(pair.sightings[1])
    assert later.seen_at == then + timedelta(seconds=later.start)


def test_without_a_detector_varied_frames_wait_for_boxes(farm, member):
    result = run(farm, lane_of(1, 8, 2, 1, 8), traits=["face"])
    assert result.state == Job.State.NEEDS_BOX
    frames = labeling.claim_next(farm.herd, "face", member(Role.ANNOTATOR), 50, result.item.batch)
    assert len(frames) == footage.FRAMES_TO_LABEL
    assert {frame.frame_of for frame in frames} == {result.item.media}
    assert not farm.herd.sightings.exists()


def test_a_video_with_wrong_boxes_gives_frames_to_teach_from_and_keeps_its_passages(farm, manager, browser_of, api):
    video = run(farm, lane_of(1, 8, 2, 1, 8)).item.media
    passages, address = list(tracks.passages(farm.herd)), f"/herds/{farm.herd.pk}/videos/{video.pk}/"
    browser = browser_of(manager)
    assert "Teach from this video" in browser.get(address).text
    assert api.post(f"/api/v1/videos/{video.pk}/teach/", {"trait": "face"}).status_code == 400

    browser.post(f"{address}teach/", {"trait": "muzzle"})
    farm.work()
    assert f"{footage.FRAMES_TO_LABEL} of its frames can teach" in browser.get(address).text
    assert list(farm.herd.sightings.order_by("seen_at")) == passages
    assert farm.herd.jobs.values_list("state", "wants_frames").get(media=video) == (Job.State.DONE, False)
