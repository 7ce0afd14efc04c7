import io

import pytest
from django.utils import timezone
from PIL import Image

from annotation import editing, queue
from annotation.models import Claim
from herd.errors import Conflict
from recognition import labels
from tests.farm import encoded, scene, side_by_side


@pytest.fixture
def waiting(farm):
    farm.run("identify", {f"{number}.jpg": scene(number)[0] for number in range(4)}, traits=["face"], cropped=False)
    return farm.herd


def test_two_annotators_never_get_the_same_photo_until_a_claim_expires(waiting, manager, member):
    annotator = member("annotator")
    first, second = (queue.claim_next(waiting, "face", user, 3) for user in (manager, annotator))
    assert (len(first), len(set(second) - set(first))) == (3, len(second)) == (3, 1)
    with pytest.raises(Conflict, match=manager.username):
        editing.save(first[0], annotator, [], "face", False)
    Claim.objects.update(until=timezone.now())
    assert len(queue.claim_next(waiting, "face", annotator, 9)) == 4


def test_a_photo_is_finished_per_trait_and_can_be_sent_back_to_the_front(waiting, manager):
    *_, photo = queue.claim_next(waiting, "face", manager, 4)
    editing.save(photo, manager, [], "body", False)
    assert queue.progress(waiting, "face").open == 4
    editing.save(photo, manager, [], "face", False)
    assert photo not in queue.claim_next(waiting, "face", manager, 4)
    labels.send_back(photo, "face", "There is one.")
    assert queue.claim_next(waiting, "face", manager, 1) == [photo]


def test_varied_photos_come_before_repeats(farm, manager):
    repeats = {
        f"same{quality}": encoded(Image.open(io.BytesIO(scene(1)[0])), quality=quality) for quality in range(80, 90)
    }
    odd = {color: encoded(Image.new("RGB", (64, 48), color)) for color in ("white", "navy")}
    farm.run("identify", repeats | odd, traits=["face"], cropped=False)
    assert {photo.items.get().path for photo in queue.claim_next(farm.herd, "face", manager, 3)} > set(odd)


def test_once_there_is_a_detector_the_editor_gets_its_doubts_and_the_grid_its_certainties(farm, manager):
    photos = {
        "clear": side_by_side(1),
        "none": encoded(Image.new("RGB", (640, 640), (96, 128, 72))),
        "too": side_by_side(2),
    }
    farm.run("identify", photos, cropped=False)
    assert queue.claim_next(farm.herd, "muzzle", manager, 1)[0].items.get().path == "none"
    right, wrong = (photo.pk for photo in queue.claim_surest(farm.herd, "muzzle", manager, 12))

    detector = farm.herd.recognizers.get().detector_id
    assert editing.accept_proposals(farm.herd, "muzzle", manager, [right, wrong], [right], detector - 1) == 0
    assert editing.accept_proposals(farm.herd, "muzzle", manager, [right, wrong], [right], detector) == 1
    assert queue.claim_surest(farm.herd, "muzzle", manager, 12) == []
    assert queue.claim_next(farm.herd, "muzzle", manager, 1)[0].pk == wrong
