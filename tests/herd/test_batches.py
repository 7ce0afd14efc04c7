import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from herd import batches, limits
from herd.errors import Refused
from herdid.commands.drawing import muzzle_photo

PHOTO, OTHER = muzzle_photo(1, 0), muzzle_photo(2, 0)


def test_a_file_sent_twice_is_stored_once_and_reported(farm):
    first = farm.upload("identify", {"a.jpg": PHOTO})
    batches.add_file(first, "a.jpg", io.BytesIO(PHOTO))
    second = farm.upload("identify", {"copy.jpg": PHOTO})
    assert [item.already_here for item in (first.items.get(), second.items.get())] == [False, True]
    assert farm.herd.media.get().original.read_bytes() == PHOTO


def test_two_files_with_one_name_both_survive(farm):
    batch = farm.upload("identify", {"IMG_0001.JPG": PHOTO})
    batches.add_file(batch, "IMG_0001.JPG", io.BytesIO(OTHER))
    assert {item.media.original.read_bytes() for item in batch.items.all()} == {PHOTO, OTHER}


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("1/a.jpg", b"", "empty"),
        ("1/a.jpg", b"text", "not a photo"),
        ("1/a.MOV", b"x", "video"),
        ("a.jpg", PHOTO, "folder"),
    ],
    ids=["empty", "text", "video", "no folder"],
)
def test_a_bad_file_is_refused_with_its_reason_and_registers_nobody(farm, path, content, reason):
    assert reason in farm.upload("enroll", {path: content}).items.get().refusal
    assert not farm.herd.animals.exists()


def test_folders_name_one_animal_however_they_are_cased_and_nested(farm):
    farm.upload("enroll", {"Bé 7/a.jpg": PHOTO, " BE\u0301  7/monday/b.jpg": OTHER})
    assert farm.herd.animals.get().tag == "Bé 7"


def test_a_full_batch_takes_no_more(farm, monkeypatch):
    monkeypatch.setattr(limits, "FILES_PER_BATCH", 1)
    with pytest.raises(Refused, match="Start another"):
        farm.upload("identify", {"a.jpg": PHOTO, "b.jpg": OTHER})


@pytest.mark.parametrize("path", [".DS_Store", "017/._a.jpg", "017/THUMBS.DB", "__MACOSX/017/a.jpg"])
def test_system_files_are_clutter(path):
    assert batches.is_clutter(path)


@pytest.mark.parametrize("path", ["017/a.jpg", "../a.jpg", "./a.jpg"])
def test_photos_are_not_clutter(path):
    assert not batches.is_clutter(path)


@given(st.text(st.characters()))
def test_any_path_becomes_storable_text(path):
    cleaned = batches.clean_path(path)
    assert b"\0" not in cleaned.encode()
    assert batches.clean_path(cleaned) == cleaned
