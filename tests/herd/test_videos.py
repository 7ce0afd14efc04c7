import io
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from herd import arrivals, pieces, playable, videos
from herd.errors import Refused
from herd.models import BatchItem
from herdid.commands.drawing import muzzle_photo
from recognition import uploads
from tests.farm import video_of
from tests.shared_data import SHARED_DATA, needs_shared_data

FASTSTART = {"container_options": {"movflags": "faststart"}}
WITH_REORDERED_FRAMES = {"preset": "veryfast", "g": "20"}


def fading(times=tuple(n / 25 for n in range(75))):
    """Its brightness tells the time."""
    noise = np.random.default_rng(0).integers(0, 9, (len(times), 96, 128, 3), np.uint8)
    return [(time, pixels + np.uint8(20 + 70 * time), []) for time, pixels in zip(times, noise, strict=True)]


def time_shown(image):
    return (np.asarray(image).mean() - 24) / 70


@pytest.mark.parametrize(
    ("format", "codec"),
    [("mp4", "libx264"), ("mov", "libx265"), ("matroska", "libx264"), ("avi", "libx264"), ("avi", "mpeg4")],
)
def test_each_format_gives_every_frame_at_its_time(tmp_path, format, codec):
    options = WITH_REORDERED_FRAMES | {"x265-params": "log-level=none"} if codec != "mpeg4" else {"b": "2M"}
    (path := tmp_path / "clip").write_bytes(video_of(fading(), format, codec=codec, options=options))
    facts, frames = videos.describe(path.open("rb"), UTC), list(videos.frames(path))
    assert (facts.width, facts.height, facts.duration) == (128, 96, pytest.approx(3, abs=0.1))
    assert [frame.time for frame in frames] == pytest.approx([n / 25 for n in range(75)], abs=0.002)
    assert time_shown(videos.image_at(path, 2)) == pytest.approx(2, abs=0.12)
    assert videos.is_whole(path)


def test_uneven_timestamps_are_kept_in_the_frames_and_in_the_copy(tmp_path):
    times = [0, 0.08, 0.4, 1.2, 1.28, 2.6]
    (path := tmp_path / "clip.mp4").write_bytes(video_of(fading(times)))
    copy = playable.Copy(tmp_path / "copy.mp4")
    for frame in videos.frames(path):
        copy.add(frame, frame.time)
    copy.close()
    assert [frame.time for frame in videos.frames(tmp_path / "copy.mp4")] == times


@needs_shared_data
def test_a_phones_video_stands_upright_and_its_copy_tells_no_place(tmp_path):
    path = SHARED_DATA / "camera-files" / "rotated-phone.mp4"
    first, copy = next(videos.frames(path)), playable.Copy(tmp_path / "copy.mp4")
    copy.add(first, 0)
    copy.close()
    assert first.raw.width > first.raw.height
    assert first.image().width < first.image().height
    with av.open(tmp_path / "copy.mp4") as played:
        assert played.streams.video[0].cctx.width < played.streams.video[0].cctx.height
        assert not any("location" in name for name in played.metadata)


def test_a_slow_camera_is_not_taken_for_a_cut_file_and_long_pauses_keep_their_time(tmp_path):
    (path := tmp_path / "clip.mp4").write_bytes(video_of([(time, fading()[0][1], []) for time in (0, 1, 2, 300, 301)]))
    assert [frame.time for frame in videos.frames(path)] == [0, 1, 2, 300, 301]
    assert not videos.is_cut_short(9, 10, stated=10)
    assert videos.is_cut_short(7, 8, stated=10)


def test_the_time_of_recording_is_read_beside_a_title_that_is_not_utf8():
    content = video_of(fading(), metadata={"creation_time": "2026-03-01T20:15:00Z", "title": "Kuhe im Stall"})
    facts = videos.describe(io.BytesIO(content.replace(b"Kuhe", b"K\xfche")), ZoneInfo("Pacific/Auckland"))
    assert facts.captured_at == datetime(2026, 3, 1, 20, 15, tzinfo=UTC)


def test_a_playlist_is_no_video(tmp_path):
    (tmp_path / "a.mp4").write_bytes(video_of(fading()))
    with pytest.raises(videos.NotAVideo):
        videos.describe(io.BytesIO(f"ffconcat version 1.0\nfile {tmp_path}/a.mp4\n".encode()), UTC)


@pytest.mark.parametrize(("format", "options"), [("mp4", FASTSTART), ("matroska", {}), ("avi", {})])
def test_a_damaged_video_is_refused_or_gives_frames_in_order(tmp_path, format, options):
    content, path = video_of(fading(), format, **options), tmp_path / "clip"

    @settings(max_examples=25)
    @given(st.integers(1, len(content) - 2000), st.integers(0, len(content)), st.binary(max_size=40))
    def check(length, place, noise):
        path.write_bytes((content[:place] + noise + content[place + len(noise) :])[:length])
        try:
            videos.describe(path.open("rb"), UTC)
        except Refused:
            return
        times = [frame.time for frame in videos.frames(path)]
        assert times == sorted(times)
        assert times[0] == 0

    check()


def test_pieces_go_on_where_they_broke_off_even_in_a_new_batch(herd, manager):
    content, (first, second) = video_of(fading()), (uploads.start_batch(herd, "identify") for _ in range(2))

    def send(batch, start, end):
        piece = io.BytesIO(content[start:end])
        return pieces.add(
            batch, manager, "a", len(content), start, piece, lambda file: uploads.upload(batch, "a", file)
        )

    assert send(first, 0, 1000) == 1000
    assert [send(second, 0, 0), send(second, 0, 500), send(second, 2000, 3000)] == [1000] * 3
    item = send(second, 1000, None)
    assert item.media.original.read_bytes() == content
    assert send(second, 1000, None) == item == BatchItem.objects.get()


def test_a_watched_folder_gives_each_file_once_and_never_half_written(tmp_path, monkeypatch):
    monkeypatch.setattr(arrivals, "SETTLED_SECONDS", 0)
    watched, whole = arrivals.Arrivals(tmp_path), {"a.jpg": muzzle_photo(1, 0)}
    whole |= {"b.mp4": video_of(fading()), "c.mp4": video_of(fading(), **FASTSTART), "d.avi": video_of(fading(), "avi")}
    whole |= {"e.mkv": video_of(fading(), "matroska")}
    for name, content in whole.items():
        (tmp_path / name).write_bytes(content[: len(content) // 2])
    assert list(watched.complete()) == []

    for name, content in whole.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "f.jpg.part").write_bytes(whole["a.jpg"])
    with (tmp_path / "a.jpg").open("ab"):
        assert [name for name, _ in watched.complete()] == ["b.mp4", "c.mp4", "d.avi", "e.mkv"]
    assert [name for name, _ in watched.complete()] == ["a.jpg"]
    assert list(watched.complete()) == []
