"""Reassigning, merging, splitting and deleting, their previews, and undo."""

import io
from datetime import date, timedelta
from functools import partial

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from herd import animals
from herd.errors import Conflict, Refused
from herd.models import Animal, Batch, Event, Tag
from herdid.commands.drawing import muzzle_photo
from recognition import actions, answers, corrections, inquiries, lives
from recognition.models import Action, Crop, Gallery, Sighting
from recognition.vectors import packed
from tests.farm import fresh, register, side_by_side


def everything():
    """Every assignment, gallery and record."""
    records = [field.attname for field in Animal._meta.fields if field.name != "changed_at"]
    galleries = Gallery.objects.values_list("animal", packed("center"), "cover", "size", "first_day", "last_day")
    return [
        set(Sighting.objects.values_list("pk", "status", "animal", "group", "is_held", "filed_under", "reason")),
        {(animal, bytes(center), *rest) for animal, center, *rest in galleries},
        set(Crop.objects.filter(is_reference=True)),
        set(Animal.objects.values_list(*records)),
        set(Tag.objects.filter(animal__deleted_at=None).values_list()),
        set(Event.objects.values_list()),
    ]


@pytest.fixture
def busy_herd(farm):
    """Confirmed, matched and new sightings, two animals in one photo, and records that a merge must combine."""
    one, two, three = farm.enroll(1, 2, 3, shots=2)
    farm.identify((1, 5), (2, 5), (8, 0), (8, 1))
    farm.identify(side_by_side(1, 2), cropped=False)
    animals.update(one, eid="982000123456789", notes="Calm", group="North")
    animals.update(two, name="Daisy", birth_date=date(2020, 1, 1), notes="Kicks", tag="22", group="South")
    animals.register(farm.herd, "calf", dam_tag="3")
    lives.add_events([three], Event(kind="weight", date=date(2026, 1, 1), weight_kg=500), None)
    return farm.herd


steps = st.tuples(
    st.sampled_from(["confirm", "register", "discard", "reassign", "merge", "split", "delete"]),
    st.integers(0, 9),
    st.integers(0, 9),
    st.sets(st.integers(0, 11), min_size=1, max_size=3),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50)
@given(st.lists(steps, min_size=2, max_size=6))
def test_any_sequence_undone_in_reverse_restores_every_assignment_and_gallery(busy_herd, manager, sequence):
    with transaction.atomic():
        done = []
        for number, (kind, first, second, places) in enumerate(sequence):
            herd, sightings = list(busy_herd.animals.all()), list(Sighting.objects.order_by("created_at"))
            if not herd:
                break
            one, other = herd[first % len(herd)], herd[second % len(herd)]
            chosen, own = [sightings[place] for place in places], [each for each in sightings if each.animal == one]
            operation = {
                "confirm": partial(answers.answer, chosen, manager, one),
                "register": partial(answers.answer, chosen, manager, tag=f"r{number}", overrule=True),
                "discard": partial(answers.answer, chosen, manager, overrule=True),
                "reassign": partial(corrections.reassign, chosen, one, manager),
                "merge": partial(corrections.merge, one, other, manager),
                "split": partial(corrections.split, one, own[: len(places)], f"s{number}", manager),
                "delete": partial(corrections.delete, one, manager),
            }[kind]
            before = everything()
            try:
                done.append((operation(), before))
            except Refused:
                assert everything() == before
        for action, before in reversed(done):
            actions.undo(action, manager)
            assert everything() == before
        transaction.set_rollback(True)


def test_a_merge_is_previewed_combines_the_records_and_keeps_the_old_id(busy_herd, api, farm):
    one, three, calf = (busy_herd.animals.get(tag=tag) for tag in ("1", "3", "calf"))
    before, url = everything(), f"/api/v1/animals/{three.pk}/merge/"
    preview = api.post(url, {"into": one.pk, "preview": True}).json()
    assert (preview["id"], everything()) == (None, before)
    assert "The muzzle gallery of 1 goes from 2 to 4 photos." in preview["effects"]
    assert api.post(url, {"into": three.pk}).status_code == 400

    assert api.post(url, {"into": one.pk}).json()["effects"] == preview["effects"]
    assert api.get(f"/api/v1/animals/{three.pk}/").json()["id"] == str(one.pk)
    assert (fresh(calf).dam, one.events.filter(kind="weight").count()) == (one, 1)
    assert list(animals.search(busy_herd.animals.all(), "3").filter(eid__gt="")) == [one]
    assert farm.identify((3, 7))[0].animal == one


def test_two_animals_confirmed_in_one_photo_are_not_merged(farm, manager):
    one, two = farm.enroll(1, 2)
    answers.confirm_each(
        farm.herd, {each.pk: each.animal_id for each in farm.identify(side_by_side(1, 2), cropped=False)}, manager
    )
    with pytest.raises(Refused, match="side by side"):
        corrections.merge(one, two, manager)


def test_undoing_a_registration_takes_back_the_matches_that_followed(farm, manager):
    farm.enroll(1)
    (seen,) = farm.identify((8, 0))
    animal = register(seen, "800", manager)
    (later,) = farm.identify((8, 1))
    assert later.animal == animal
    actions.undo(actions.last_of(farm.herd, manager), manager)
    farm.work()
    assert [each.status for each in fresh(seen, later)] == ["new", "new"]
    assert seen.group == later.group
    assert [decision.kind for decision in seen.decisions.all()] == ["new", "registered", "undone"]
    assert register(seen, "800", manager) != animal


def test_neither_undo_nor_overruling_replaces_what_someone_did_later(farm, manager, member):
    one, two, three = farm.enroll(1, 2, 3)
    (seen,) = farm.identify((8, 0))
    mine = answers.answer([seen], manager, one)
    answers.answer([seen], member("annotator"), two, overrule=True, last_decision=mine.decisions[-1])
    with pytest.raises(Conflict, match="decided again"):
        actions.undo(mine, manager)
    with pytest.raises(Conflict, match="meanwhile"):
        answers.answer([seen], manager, three, overrule=True, last_decision=mine.decisions[-1])
    assert fresh(seen).animal == two


def test_a_deleted_animal_can_be_brought_back_for_thirty_days(farm, manager, monkeypatch):
    animal = animals.update(farm.enroll(1, 2)[0], name="Daisy")
    deletion = corrections.delete(animal, manager)
    assert farm.identify((1, 5))[0].status == "new"
    successor = animals.register(farm.herd, "1")
    with pytest.raises(Conflict, match="another animal has one of its tags"):
        actions.undo(deletion, manager)
    animals.update(successor, tag="9")
    actions.undo(deletion, manager)
    assert farm.identify((1, 6))[0].animal == animal

    deletion, later = corrections.delete(animal, manager), timezone.now() + timedelta(31)
    monkeypatch.setattr(timezone, "now", lambda: later)
    lives.erase_what_was_deleted()
    assert Animal.with_deleted.get(pk=animal.pk).name == ""
    with pytest.raises(Conflict, match="30 days"):
        actions.undo(deletion, manager)


def findings(farm):
    inquiries.start_check_up(farm.herd.recognizers.all())
    farm.work()
    return [(each.is_duplicate, each.animal.tag, each.looks_like.tag) for each in inquiries.findings(farm.herd)]


def test_the_check_up_tells_a_misfiled_photo_from_an_animal_registered_twice(farm, manager):
    one, *_ = farm.enroll(1, 2, 3, shots=3)
    misfiled, *twice = farm.identify((2, 5), (3, 5), (3, 6))
    assert findings(farm) == []
    corrections.reassign([misfiled], one, manager)
    answers.answer(twice, manager, tag="33")
    assert findings(farm) == [(True, "33", "3"), (False, "1", "2")]
    assert inquiries.findings(farm.herd)[1].sighting_ids == [misfiled.pk]

    inquiries.dismiss(*farm.herd.animals.filter(tag__in=["3", "33"]))
    corrections.reassign([misfiled], farm.herd.animals.get(tag="2"), manager)
    Gallery.objects.update(checked_revision=-1)
    assert findings(farm) == []


def test_merging_a_duplicate_enrollment_releases_its_held_photos(farm, manager):
    one, _ = farm.enroll(1, 2)
    farm.run(Batch.Purpose.ENROLL, {f"100/{shot}.jpg": muzzle_photo(1, shot) for shot in (4, 5)})
    assert findings(farm) == [(True, "100", "1")]
    before = everything()
    corrections.merge(farm.herd.animals.get(tag="100"), one, manager)
    assert (one.galleries.get().size, findings(farm)) == (3, [])
    actions.undo(Action.objects.first(), manager)
    assert everything() == before


@pytest.mark.parametrize(
    ("photo", "answer", "reason"),
    [
        (muzzle_photo(1, 5), "yes", ""),
        (muzzle_photo(2, 5), "no", "It matches 2."),
        (muzzle_photo(9, 0), "no", "no animal"),
        (muzzle_photo(1, 5, blur=9), "unsure", "blurred"),
        (muzzle_photo(1, 0), "unsure", "one of its references"),
        (b"not a photo", "unsure", ""),
    ],
    ids=["same", "other", "stranger", "blurred", "reference", "broken"],
)
def test_is_this_really_that_animal(farm, manager, photo, answer, reason):
    animal, _ = farm.enroll(1, 2)
    lives.add_events([animal], Event(kind="departure", date=date(2026, 1, 1)), manager)  # as after a sale or theft
    check = inquiries.start_check(animal, "a.jpg", io.BytesIO(photo), "", True, manager)
    farm.work()
    assert inquiries.up_to_date(fresh(check)).answer == answer
    assert reason in check.reason
