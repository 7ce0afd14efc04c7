import io

import pytest
from PIL import Image

from recognition import comparing, retrainings
from recognition.vision import matching, patterns, vein_statistics, veins
from tests.ears import ear_photo
from tests.farm import encoded, side_by_side
from tests.shared_data import SHARED_DATA, needs_shared_data

EAR = {"traits": ["ear"], "cropped": False}


def enroll(farm, animals, shots=3, side=0):
    farm.run(
        "enroll", {f"{n}/{side}-{shot}.jpg": ear_photo(n, shot, side) for n in animals for shot in range(shots)}, **EAR
    )


def cropped(content):
    image = Image.open(io.BytesIO(content))
    return veins.find_ear(image).cut_from(image)


def test_matches_begin_once_the_herds_own_photos_prove_them_and_both_ears_count(farm, api):
    enroll(farm, [1, 2])
    (early,) = farm.identify(ear_photo(1, 5), **EAR)
    assert (early.status, early.reason) == ("unsure", matching.UNPROVEN)

    enroll(farm, range(3, 13))
    enroll(farm, [4], side=1)
    left, right, other_ear, stranger = farm.identify(
        *(ear_photo(n, 5, side) for n, side in [(4, 0), (4, 1), (5, 1), (99, 0)]), **EAR
    )
    assert (left.animal.tag, right.animal.tag, other_ear.animal, stranger.status) == ("4", "4", None, "new")
    early.refresh_from_db()
    assert early.animal.tag == "1"
    assert 0 < left.crop.box.area < 1

    shown = comparing.compare(right, right.animal)
    assert shown.kind == "vein points"
    assert len(shown.pairs) >= matching.MATCH_POINTS
    assert all(0 <= share <= 1 for pair in shown.pairs for share in pair)
    assert api.get(f"/api/v1/crops/{left.crop.pk}/tracing/")["Content-Type"] == "image/jpeg"

    enroll(farm, range(13, 16))
    retrainings.start(farm.herd, "ear", "veins-svm", 1)
    training = farm.train()
    assert (training.state, training.went_live) == ("done", False)


@pytest.mark.parametrize(
    ("photo", "advice"),
    [
        (lambda: ear_photo(1, 0, is_back_lit=False), veins.NOT_BACK_LIT),
        (lambda: side_by_side(1), veins.NOT_BACK_LIT),
        (lambda: encoded(Image.new("RGB", (1, 1))), veins.NOT_BACK_LIT),
        (lambda: ear_photo(1, 0, blur=9), veins.BLURRED),
        (lambda: ear_photo(1, 0, has_veins=False), veins.NO_VEINS),
        (lambda: encoded(Image.new("RGB", (3000, 3), "red")), veins.NO_VEINS),
    ],
)
@pytest.mark.parametrize("is_cropped", [False, True])
def test_a_useless_photo_is_refused_with_advice_and_never_called_new(farm, photo, advice, is_cropped):
    (result,) = farm.run("identify", {"a.jpg": photo()}, traits=["ear"], cropped=is_cropped)
    assert (result.state, result.reason, result.sightings) == ("refused", advice, [])


@needs_shared_data
def test_ordinary_farm_photos_are_not_taken_for_ears():
    photos = [
        *sorted(SHARED_DATA.glob("muzzle-photos/enroll/*/*.jpg")),
        *sorted(SHARED_DATA.glob("cattle-head-boxes/**/*.jpg")),
    ]
    boxes = {path: veins.find_ear(Image.open(path).convert("RGB")) for path in photos}
    assert len(boxes) > 100
    assert [path for path, box in boxes.items() if box and not veins.trace(box.cut_from(Image.open(path))).flaw] == []


@pytest.mark.parametrize("turn", [0, 37, 90, 200])
def test_the_pattern_holds_at_any_angle(turn):
    def pattern(content, turn=0):
        turned = encoded(
            Image.open(io.BytesIO(content)).rotate(turn, Image.Resampling.BICUBIC, expand=True), quality=95
        )
        return patterns.load("ear", patterns.extract("ear", cropped(turned)))

    probe = pattern(ear_photo(7, 1), turn)
    assert len(probe.agreeing(pattern(ear_photo(7, 0)))) >= matching.MATCH_POINTS
    assert len(probe.agreeing(pattern(ear_photo(8, 0)))) <= matching.CHANCE_POINTS


def test_the_published_vector_counts_forks_and_ends():
    skeleton = vein_statistics.np.eye(41, dtype=bool)
    skeleton[range(20), range(40, 20, -1)] = True
    numbers = vein_statistics.statistics(skeleton)
    assert (len(numbers), numbers[0], numbers[1]) == (68, 1, 3)
