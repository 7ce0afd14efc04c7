import pytest

from herd import animals
from herd.paging import Pages
from recognition import corrections
from recognition.worker import shortlists


def test_a_narrowed_search_follows_the_herd_as_it_changes(farm, monkeypatch):
    monkeypatch.setattr(shortlists, "NARROWED_TO", 6)
    first, *_ = farm.enroll(*range(1, 9), shots=2)
    assert [each.animal.tag for each in farm.identify((1, 5), (8, 5))] == ["1", "8"]
    farm.enroll(9)
    corrections.delete(first, None)
    gone, newcomer = farm.identify((1, 6), (9, 6))
    assert (gone.animal, newcomer.animal.tag) == (None, "9")
    assert len(newcomer.candidates) <= 6


@pytest.mark.parametrize("counted", [1, 4, 7, 100])
def test_a_list_too_long_to_count_still_pages_to_its_end(herd, counted):
    tags = [animals.register(herd, str(number)).tag for number in range(7)]
    seen, number = [], 1
    while True:
        page = Pages(herd.animals.all(), 3, counted).page(number)
        seen += [animal.tag for animal in page]
        if not page.has_next():
            break
        number += 1
    assert (seen, page.paginator.count, page.paginator.is_exact) == (tags, 7, True)
    first = Pages(herd.animals.all(), 3, counted).page(1).paginator
    assert first.is_exact == (counted >= 7)
