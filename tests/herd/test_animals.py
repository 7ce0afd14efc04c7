import pytest
from hypothesis import given
from hypothesis import strategies as st

from herd import animals
from herd.errors import Refused


@given(st.text(max_size=80))
def test_cleaning_a_tag_twice_changes_nothing(typed):
    try:
        tag = animals.clean_tag(typed)
    except Refused:
        return
    assert animals.clean_tag(f" {tag}\t") == tag


def test_a_tag_typed_twice_offers_the_existing_animal(herd):
    first = animals.register(herd, "A17")
    with pytest.raises(animals.TagTaken) as taken:
        animals.register(herd, "a17 ")
    assert taken.value.animal == first


def test_a_replaced_tag_still_finds_the_animal_and_can_be_reused(herd):
    retagged = animals.update(animals.register(herd, "017"), "204", "Daisy")
    successor = animals.register(herd, "017")
    assert set(animals.search(herd.animals.all(), "017")) == {retagged, successor}
    with pytest.raises(animals.TagTaken):
        animals.update(successor, "204", "")
    assert not successor.former_tags.exists()


def test_search_text_is_not_a_pattern(herd):
    animals.register(herd, "017")
    assert not animals.search(herd.animals.all(), "%").exists()
