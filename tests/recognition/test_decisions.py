import pytest
from django.db import DatabaseError

from herd import animals
from herd.errors import Conflict, Refused
from herd.models import Herd
from recognition import decisions, recognizers, results
from recognition.models import Decision
from recognition.worker import naming
from recognition.worker.matcher import Matcher
from tests.farm import fresh, register, side_by_side


def test_a_correction_moves_the_reference_and_stays_in_both_histories(farm, manager):
    wrong, right = farm.enroll(1, 2)
    sighting = wrong.sightings.get()
    decisions.confirm([sighting], right, manager, overrule=True)
    assert not wrong.galleries.exists()
    assert right.galleries.get().size == 2
    assert sighting in results.history(wrong)
    assert [(each.kind, each.tag) for each in sighting.decisions.all()] == [("enrolled", "1"), ("corrected", "2")]


def test_matches_that_rested_on_a_corrected_reference_are_made_again(farm, manager):
    (wrong,) = farm.enroll(1)
    reference = wrong.sightings.get()
    (matched,) = farm.identify((1, 5))
    register(reference, "100", manager, overrule=True)
    farm.work()
    assert fresh(matched).animal.tag == "100"


def test_a_second_reviewer_does_not_overwrite_the_first(farm, manager):
    (seen,) = farm.identify((8, 0))
    register(seen, "800", manager)
    with pytest.raises(Conflict):
        register(seen, "801", manager)
    assert [animal.tag for animal in farm.herd.animals.all()] == ["800"]


def test_a_worker_that_started_earlier_does_not_overwrite_a_person(farm, manager):
    _, other = farm.enroll(1, 2)
    (seen,) = farm.identify((1, 5))
    decisions.confirm([seen], other, manager)
    naming.identify(Matcher(recognizers.recognizer_for(farm.herd, "muzzle")), seen)
    assert fresh(seen).animal == other


def test_a_persons_name_displaces_an_automatic_one_in_the_same_photo_but_not_a_confirmed_one(farm, manager):
    (animal,) = farm.enroll(1)
    matched, neighbor = sorted(farm.identify(side_by_side(1, 2), cropped=False), key=lambda each: each.crop.box)
    assert matched.animal == animal
    decisions.confirm([neighbor], animal, manager)
    farm.work()
    assert fresh(matched).status == "unsure"
    with pytest.raises(Refused, match="same photo"):
        decisions.confirm([matched], animal, manager)


def test_an_animal_of_another_herd_is_refused(farm, manager):
    foreign = animals.register(Herd.objects.create(name="Elsewhere"), "1")
    with pytest.raises(Refused, match="another herd"):
        decisions.confirm(farm.identify((8, 0)), foreign, manager)


def test_the_database_keeps_decisions_from_changing(farm):
    farm.enroll(1)
    with pytest.raises(DatabaseError, match="append-only"):
        Decision.objects.update(tag="forged")
