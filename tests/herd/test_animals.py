from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from herd import animals, tags
from herd.errors import Refused
from herd.ledger import TagTaken
from herd.models import Event


@given(st.text(max_size=80))
def test_cleaning_a_tag_twice_changes_nothing(typed):
    try:
        tag = tags.clean_tag(typed)
    except Refused:
        return
    assert tags.clean_tag(f" {tag}\t") == tag


def test_a_tag_typed_twice_offers_the_existing_animal(herd):
    first = animals.register(herd, "A17")
    with pytest.raises(TagTaken) as taken:
        animals.register(herd, "a17 ")
    assert taken.value.animal == first


def test_a_replaced_tag_still_finds_the_animal_and_can_be_reused(herd):
    retagged = animals.update(animals.register(herd, "017"), tag="204", name="Daisy")
    successor = animals.register(herd, "017")
    assert set(animals.search(herd.animals.all(), "017")) == {retagged, successor}
    with pytest.raises(TagTaken):
        animals.update(successor, tag="204")
    assert [(tag.value, tag.until) for tag in successor.tags.all()] == [("017", None)]


def test_search_text_is_not_a_pattern(herd):
    animals.register(herd, "017")
    assert not animals.search(herd.animals.all(), "%").exists()


SPELLINGS = [
    *("982000123456789", "982 000123456789", "0982000123456789", "A0000000982000123456789"),
    *("A 00000 0 982 000123456789", "8000F580075BCD15", "3D6.00075BCD15", '="982000123456789"', "982-000123456789"),
]


@pytest.mark.parametrize("typed", SPELLINGS)
def test_every_spelling_is_one_electronic_id(typed):
    assert tags.clean_eid(typed) == "982000123456789"


@given(st.integers(1, 999), st.integers(0, 2**38 - 1))
def test_an_electronic_id_survives_each_form(country, number):
    forms = [f"{country:03} {number:012}", f"{country:03X}.{number:010x}", f"{2**63 + (country << 38) + number:X}"]
    assert {tags.clean_eid(form) for form in forms} == {f"{country:03}{number:012}"}


@pytest.mark.parametrize(("typed", "why"), [("9.82E+14", "lost its digits"), ("98200012345678", "15 digits")])
def test_a_damaged_electronic_id_is_refused(typed, why):
    with pytest.raises(Refused, match=why):
        tags.clean_eid(typed)


def happened(animal, kind, day, group=""):
    animals.add_events([animal], Event(kind=kind, date=day), None, group)


def test_a_tag_means_the_animal_that_wore_it_that_day(herd):
    sold = animals.register(herd, "7", eid="982 000123456789")
    happened(sold, "departure", date(2025, 3, 1))
    calf = animals.register(herd, "7", birth_date=date(2025, 6, 1))
    animals.update(calf, tag="8", tagged_on=date(2026, 1, 1))
    days = [date(2025, 3, 1), date(2025, 4, 1), date(2025, 12, 31), date(2026, 1, 1)]
    assert [animals.wearing(herd.animals.all(), "7", day) for day in days] == [sold, None, calf, None]
    assert animals.wearing(herd.animals.all(), "3D6.00075BCD15", days[0]) == sold


def test_a_mistyped_tag_leaves_no_trace(herd):
    animal = animals.update(animals.register(herd, "071"), tag="017", corrects_tags=True)
    assert [(tag.value, tag.since) for tag in animal.tags.all()] == [("017", None)]


def test_presence_and_group_follow_the_events(herd):
    animal = animals.register(herd, "1")
    for kind, day, group in [
        ("arrival", 5, ""),
        ("move", 6, "A"),
        ("departure", 10, ""),
        ("arrival", 15, ""),
        ("move", 16, "B"),
        ("death", 20, ""),
    ]:
        happened(animal, kind, date(2026, 1, day), group)

    def days(condition):
        return [day for day in range(1, 25) if herd.animals.filter(condition(date(2026, 1, day))).exists()]

    assert days(lambda day: ~animals.is_absent_on(day)) == [*range(5, 11), *range(15, 21)]
    assert days(lambda day: animals.is_in_group_on(herd.groups.get(name="B"), day)) == [*range(16, 25)]
    assert days(lambda day: animals.is_in_group_on(herd.groups.get(name="A"), day)) == [*range(1, 16)]
    assert herd.animals.values_list("status", "left_on", "group__name").get() == ("dead", date(2026, 1, 20), "B")
    with pytest.raises(Refused, match="death on 2026-01-20"):
        happened(animal, "arrival", date(2026, 2, 1))


def test_a_bulk_event_is_for_all_or_none(herd):
    young, old = animals.register(herd, "1", birth_date=date(2026, 5, 1)), animals.register(herd, "2")
    with pytest.raises(Refused, match="1 was born"):
        animals.add_events([old, young], Event(kind="departure", date=date(2026, 4, 1)), None)
    assert not Event.objects.exists()
