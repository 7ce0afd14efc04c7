"""Where records and recognition meet: presence, age, moves between herds, spot checks and roll calls."""

from datetime import UTC, date, datetime

import pytest
from django.utils import timezone

from herd import animals
from herd.errors import Refused
from herd.models import Batch, Event, Herd
from herdid.commands.drawing import muzzle_photo
from recognition import actions, answers, comparing, galleries, lives, review, roll_calls, spot_checks
from recognition.roll_calls import RollCall
from tests.farm import Farm, fresh, marking

MARCH, MAY = datetime(2026, 3, 1, 23, 30), datetime(2026, 5, 1, 9)


def leave(*gone, on=date(2026, 3, 1)):
    return lives.add_events(gone, Event(kind="departure", date=on), None)


def test_an_animal_that_is_gone_surfaces_only_on_a_strong_match_and_goes_to_a_person(farm):
    one, two = farm.enroll(1, 2)
    (matched_too_early,) = farm.identify(muzzle_photo(1, 3, MAY))
    departure = leave(one)
    last_day, afterwards, other = farm.identify(
        muzzle_photo(1, 4, MARCH), muzzle_photo(1, 5, MAY), muzzle_photo(2, 5, MAY)
    )
    assert (last_day.animal, afterwards.status, fresh(matched_too_early).status) == (one, "unsure", "unsure")
    assert "matches 1, which the records say was not on the farm" in afterwards.reason
    assert [animal for animal, _ in other.candidates] == [str(two.pk)]
    actions.undo(departure, None)
    farm.work()
    assert (fresh(one).status, fresh(afterwards).animal) == ("present", one)


def test_enrolling_gives_a_photo_to_the_animal_that_wore_the_tag_then(farm):
    sold = animals.register(farm.herd, "7")
    leave(sold)
    farm.run(Batch.Purpose.ENROLL, {"7/old.jpg": muzzle_photo(1, 0, MARCH), "7/new.jpg": muzzle_photo(2, 0)})
    assert [animal.sightings.count() for animal in farm.herd.animals.all()] == [1, 1]
    assert sold.sightings.get().seen_at.month == 3


def test_a_calfs_old_photos_lower_confidence_and_call_for_fresh_ones(farm, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: datetime(2026, 8, 1, tzinfo=UTC))
    farm.enroll_markings(range(1, 8))
    calf = farm.herd.animals.get(tag="1")
    (seen,) = farm.identify(marking(1, 9), traits=["face"])
    lives.correct_batch(farm.herd.batches.get(purpose="identify"), first_taken_at=farm.herd.start_of(date(2026, 7, 1)))
    farm.work()
    as_adult = dict(fresh(seen).candidates)[str(calf.pk)]
    assert not galleries.outdated(farm.herd)

    animals.update(calf, birth_date=date(2026, 1, 1))
    lives.correct_batch(farm.herd.batches.get(purpose="identify"), first_taken_at=seen.seen_at)
    farm.work()
    assert dict(fresh(seen).candidates).get(str(calf.pk), 0) < as_adult / 2
    assert seen.status == "unsure"
    assert galleries.outdated(farm.herd).filter(animal=calf).exists()


def test_an_animal_moves_to_another_herd_with_its_id_history_and_gallery(farm, manager):
    one, two = farm.enroll(1, 2, shots=2)
    animals.update(one, dam_tag="2", group="North")
    (seen,) = farm.identify((1, 5))
    there = Farm(Herd.objects.create(name="Valley"))
    rival = animals.register(there.herd, "1")
    with pytest.raises(Refused, match="already has an animal with tag 1"):
        lives.transfer([one], there.herd, manager)
    animals.update(rival, tag="5")
    lives.transfer([fresh(one)], there.herd, manager)
    there.work()

    assert (fresh(one).herd, one.status, one.group, one.dam, one.dam_tag) == (there.herd, "present", None, None, "2")
    assert (fresh(seen).herd, seen.decisions.count(), seen.media.original.exists()) == (there.herd, 1, True)
    assert there.identify((1, 6))[0].animal == one
    assert (farm.identify((1, 7))[0].status, list(farm.herd.animals.all())) == ("new", [two])


def test_a_herd_may_register_strangers_by_itself_with_provisional_galleries(farm, manager):
    farm.enroll(1)
    farm.herd.registers_automatically = True
    farm.herd.save()
    seen = farm.identify((8, 0), (8, 1), (9, 0))
    assert [each.animal.tag for each in seen] == ["NEW-0001", "NEW-0001", "NEW-0002"]
    (later,) = farm.identify((8, 2))
    assert later.animal.galleries.values_list("is_provisional", "size").get() == (True, 2)
    answers.answer([later], manager, later.animal)
    assert later.animal.galleries.values_list("is_provisional", "size").get() == (False, 1)


def test_wrong_spot_checks_pause_automatic_matching_until_a_manager_goes_on(farm, manager, monkeypatch):
    monkeypatch.setattr(spot_checks, "GAP", (2, 2))
    one, _ = farm.enroll(1, 2)
    farm.identify(*((1, shot) for shot in range(1, 9)))
    drawn = list(review.waiting(farm.herd))
    assert [each.animal for each in drawn] == [one] * 4
    answers.answer(drawn[:1], manager, one)
    answers.answer(drawn[1:], manager, tag="3")
    recognizer = farm.herd.recognizers.get()
    assert recognizer.paused_reason.startswith("3 of the last 4")
    (seen,) = farm.identify((2, 5))
    assert (seen.status, seen.reason) == ("unsure", spot_checks.PAUSED)
    assert seen in review.likely(review.waiting(farm.herd))
    spot_checks.resume(recognizer)
    farm.work()
    assert fresh(seen).status == "match"


def test_the_roll_call_tells_seen_from_missing_from_strays(farm, api):
    for animal in farm.enroll(1, 2, 3, 4, 5):
        animals.update(animal, group="South" if animal.tag in "35" else "North")
    leave(farm.herd.animals.get(tag="4"))
    farm.identify(*(muzzle_photo(animal, 5, MAY) for animal in (1, 3, 8)))
    north, batch = farm.herd.groups.get(name="North"), farm.herd.batches.first()
    for called in (
        RollCall.of(farm.herd, batch, group=north),
        RollCall.of(farm.herd, None, MAY.date(), MAY.date(), north),
    ):
        assert [row[:2] for row in called.rows()][1:] == [["missing", "2"], ["stray", "3"], ["seen", "1"]]
        assert called.unnamed() == 1
    reply = api.get(f"/api/v1/roll-call/?batch={batch.pk}").json()
    assert [each["tag"] for each in reply["results"]] == ["2", "5"]
    assert roll_calls.daily_sightings(farm.herd)[-1] == (farm.herd.day_of(), 5)


def test_sightings_export_with_the_tag_worn_then_and_those_not_seen_lately_are_listed(farm):
    farm.run(Batch.Purpose.ENROLL, {"1/a.jpg": muzzle_photo(1, 0, MARCH), "2/a.jpg": muzzle_photo(2, 0)})
    animal = animals.update(farm.herd.animals.get(tag="1"), tag="100")
    assert list(roll_calls.sighting_rows(farm.herd))[-1][:4] == [MARCH.date(), "23:30:00", "100", "1"]
    assert list(roll_calls.not_seen_lately(farm.herd)) == [animal]


def test_a_comparison_shows_more_in_common_with_the_right_animal(farm):
    one, two = farm.enroll(1, 2)
    (muzzle,) = farm.identify((1, 5))
    right, wrong = (comparing.compare(muzzle, animal) for animal in (one, two))
    assert (right.kind, len(right.pairs) > 50, len(wrong.pairs) < 10) == ("points", True, True)
    assert all(abs(x - other_x) + abs(y - other_y) < 0.45 for x, y, other_x, other_y in right.pairs)
    farm.enroll_markings([1, 2])
    (face,) = farm.identify(marking(1, 9), traits=["face"])
    assert len(comparing.compare(face, one).pairs) > len(comparing.compare(face, two).pairs)
