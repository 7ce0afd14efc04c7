from uuid import uuid4

import pytest

from herd import animals
from herd.errors import Refused
from recognition import decisions, labels, results, review, uploads
from recognition.models import Embedding, Label
from recognition.vision.boxes import Box, Detection
from recognition.worker import proposing
from recognition.worker.matcher import Verdict, one_verdict
from tests.farm import fresh, register, side_by_side

LEFT, RIGHT = Box(0.1, 0.2, 0.4, 0.8), Box(0.6, 0.2, 0.9, 0.8)


def edit(farm, media, *changes, by=None):
    labels.edit(media, changes, by)
    farm.work()


def drawn(box, trait="face", **fields):
    return {"id": uuid4(), "trait": trait, "box": box, **fields}


@pytest.fixture
def pair(farm):
    """The sightings of animals 1 and 2 in one photo, with only 1 enrolled."""
    farm.enroll(1)
    return sorted(farm.identify(side_by_side(1, 2), cropped=False), key=lambda each: each.crop.box)


def test_a_drawn_box_is_matched_like_any_other(farm, pair):
    matched, _ = pair
    edit(farm, matched.media, {"id": matched.crop.label_id, "deleted": True}, drawn(LEFT, "muzzle"))
    (line, _) = sorted(results.lines(results.file_results(matched.media.items.all())), key=lambda each: each["box"])
    assert (line["box"], line["box_score"], line["decision"], line["animal"]) == (list(LEFT), 1, "match", "1")
    assert fresh(matched).status == "discarded"


def test_moving_a_confirmed_box_keeps_its_name_and_embeds_it_again(farm, pair, manager):
    _, stranger = pair
    register(stranger, "2", manager)
    before = Embedding.objects.get(crop__sighting=stranger)
    edit(farm, stranger.media, {"id": stranger.crop.label_id, "box": RIGHT})
    after = Embedding.objects.get(crop__sighting=stranger)
    assert (fresh(stranger).status, stranger.animal.tag, after.crop.box) == ("confirmed", "2", RIGHT)
    assert after.vector != before.vector
    assert stranger.animal.galleries.get().cover == after.crop


def test_undoing_a_deletion_brings_the_name_back(farm, pair, manager):
    _, stranger = pair
    label = stranger.crop.label_id
    animal = register(stranger, "2", manager)
    edit(farm, stranger.media, {"id": label, "deleted": True})
    assert not animal.galleries.exists()
    edit(farm, stranger.media, {"id": label, "deleted": False})
    assert animal.galleries.get().cover.label_id == label


def test_naming_a_box_confirms_it_and_unnaming_sends_it_to_review(farm, pair, manager):
    matched, stranger = pair
    label, animal = stranger.crop.label_id, animals.register(farm.herd, "2")
    edit(farm, stranger.media, {"id": label, "animal": animal}, by=manager)
    assert (fresh(stranger).animal, stranger.decisions.last().by, fresh(matched).status) == (animal, manager, "match")
    with pytest.raises(Refused, match="two boxes"):
        labels.edit(matched.media, [{"id": matched.crop.label_id, "animal": animal}], manager)
    edit(farm, stranger.media, {"id": label, "animal": None})
    assert fresh(stranger).status == "unsure"


def test_a_photo_that_needed_a_box_is_enrolled_only_when_finished(farm, manager):
    (result,) = farm.run("enroll", {"7/a.jpg": side_by_side(7, 8)}, traits=["face"], cropped=False)
    assert result.state == "needs_box"
    edit(farm, result.item.media, drawn(LEFT))
    assert not result.item.animal.galleries.exists()
    labels.finish(result.item.media, "face", manager)
    farm.work()
    assert result.item.animal.galleries.get().cover.box == LEFT


def test_nothing_here_ends_the_wait(farm, manager):
    (result,) = farm.run("identify", {"a.jpg": side_by_side(7)}, traits=["face"], cropped=False)
    labels.finish(result.item.media, "face", manager)
    farm.work()
    assert results.file_results([result.item])[0].state == "nothing_found"


def test_a_face_linked_to_a_muzzle_shares_its_one_decision(farm, pair, manager):
    matched, stranger = pair
    links = uuid4(), uuid4()
    muzzles = [{"id": each.crop.label_id, "link": link} for each, link in zip(pair, links, strict=True)]
    edit(farm, matched.media, *muzzles, drawn(LEFT, link=links[0]), right := drawn(RIGHT, link=links[1]))
    assert matched.parts.get().animal == fresh(matched).animal is not None
    assert not matched.parts.get().decisions.exists()
    assert list(review.waiting(farm.herd)) == [stranger]

    face = stranger.parts.get()
    animal = register(face, "2", manager)
    assert animal.decisions.get().sighting == stranger
    assert animal.galleries.count() == 2
    edit(farm, matched.media, {"id": right["id"], "link": None})
    assert (fresh(face).animal, animal.galleries.count()) == (None, 1)


def test_a_detector_replaces_only_untouched_proposals(farm, manager):
    found = farm.identify(side_by_side(1, 2, 3, 4, sizes=[500] * 4), cropped=False)
    media, labeling = found[0].media, farm.herd.labelings.get()
    boxes = [Box(index / 4, 0, index / 4 + 0.2, 1) for index in range(4)]
    proposing.propose(labeling, labeling.detector, [Detection(box, 0.9) for box in boxes])
    farm.work()
    moved, deleted, reviewed, untouched = sorted(labeling.labels.filter(is_deleted=False), key=lambda label: label.box)
    labels.edit(media, [{"id": moved.pk, "box": boxes[0].grown(0.9)}, {"id": deleted.pk, "deleted": True}], manager)
    farm.work()
    register(reviewed.crops.get().sighting, "3", manager)

    proposing.propose(labeling, labeling.detector, [Detection(box.grown(0.8), 0.9) for box in boxes])
    assert {label.pk: label.box for label in labels.shown_on([media.pk])} == {
        moved.pk: boxes[0].grown(0.9),
        reviewed.pk: boxes[2],
        untouched.pk: boxes[3].grown(0.8),
    }


def test_finishing_keeps_the_boxes_as_the_person_saw_them(farm, pair, manager):
    labeling = farm.herd.labelings.get()
    seen = [{"id": label.pk, "trait": "muzzle", "box": label.box, "deleted": False} for label in labeling.labels.all()]
    proposing.propose(labeling, labeling.detector, [Detection(Box(0.45, 0, 0.55, 0.1), 0.9)])
    labels.finish(labeling.media, "muzzle", manager, seen)
    proposing.propose(labeling, labeling.detector, [])
    assert {label.pk for label in Label.objects.filter(is_deleted=False)} == {each["id"] for each in seen}


def test_deleting_one_of_two_linked_boxes_leaves_the_other_its_name(farm, pair, manager):
    _, stranger = pair
    muzzle, link = stranger.crop.label_id, uuid4()
    edit(farm, stranger.media, {"id": muzzle, "link": link}, drawn(RIGHT, link=link))
    face, animal = stranger.parts.get(), register(stranger, "2", manager)
    edit(farm, stranger.media, {"id": muzzle, "deleted": True})
    assert (fresh(face).animal, face.part_of, animal.galleries.get().encoder.trait) == (animal, None, "face")


def test_traits_that_match_different_animals_go_to_a_person():
    def sure_of(animal, other):
        return Verdict("match", "", [(animal, 0.999)], True, {animal: 12.0, other: -3.0})

    def leaning_to(animal, other):
        return Verdict("unsure", "", [(animal, 0.9)], False, {animal: 5.0, other: -3.0})

    assert one_verdict([sure_of("a", "b"), sure_of("b", "a")], 10).outcome == "unsure"
    assert one_verdict([sure_of("a", "b"), leaning_to("a", "b")], 10).outcome == "match"
    assert one_verdict([leaning_to("a", "b")] * 2, 10).outcome == "match"
    assert one_verdict([leaning_to("a", "b"), leaning_to("b", "a")], 10).outcome == "unsure"


def test_moving_a_strangers_box_keeps_it_in_its_proposal(farm, pair):
    _, stranger = pair
    (again,) = farm.identify((2, 0))
    edit(farm, stranger.media, {"id": stranger.crop.label_id, "box": RIGHT})
    assert fresh(stranger).group == fresh(again).group is not None


def test_discarding_the_subject_does_not_enroll_the_animal_behind_it(farm, manager):
    (result,) = farm.run("enroll", {"1/a.jpg": side_by_side(1, 2, sizes=(520, 220))}, cropped=False)
    decisions.discard(list(result.item.animal.sightings.all()), manager, overrule=True)
    uploads.run_again(result.item.batch, "muzzle", cropped=False)
    farm.work()
    assert not result.item.animal.galleries.exists()
