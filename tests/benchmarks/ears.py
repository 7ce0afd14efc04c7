"""Scores and times the ear trait on drawn photos. Run this file with pytest -s. EAR_SEED draws other animals."""

import os
from collections import Counter

import numpy as np
from PIL import Image

from recognition.vision import classifiers, recipes, vein_statistics, veins
from tests.benchmarks.site_speed import report
from tests.ears import ear_photo

FIRST = int(os.environ.get("EAR_SEED", "70000"))
KNOWN, STRANGERS = range(FIRST, FIRST + 100), range(FIRST + 100, FIRST + 125)
EAR = ["--trait", "ear"]


def write(folder, animals, shots):
    for animal in animals:
        (folder / str(animal)).mkdir(parents=True)
        for side in (0, 1):
            for shot in shots:
                (folder / str(animal) / f"{side}-{shot}.jpg").write_bytes(ear_photo(animal, shot, side))
    return folder


def papers_vectors(folder):
    photos = [Image.open(path) for path in sorted(folder.iterdir())]
    return vein_statistics.summaries(
        box.cut_from(photo) if (box := veins.find_ear(photo)) else photo for photo in photos
    )


def test_a_hundred_drawn_animals(site, tmp_path):
    site.serve()
    print(site.run("enroll", write(tmp_path / "enroll", KNOWN, range(3)), *EAR).stdout)
    known = site.identify(write(tmp_path / "known", KNOWN, [3, 4]), *EAR)
    strangers = site.identify(write(tmp_path / "strangers", STRANGERS, range(4)), *EAR)
    tags = [line["file"].partition("/")[0] for line in known]
    first = sum(
        [each["animal"] for each in line["candidates"][:1]] == [tag] for line, tag in zip(known, tags, strict=True)
    )
    wrong = sum(line["animal"] not in (None, tag) for line, tag in zip(known, tags, strict=True))
    print(f"known {len(known)}: first {first}, wrong {wrong}", Counter(line["decision"] for line in known))
    print(f"strangers {len(strangers)}:", Counter(line["decision"] for line in strangers))

    api, address = site.api(), f"{site.url}/api/v1/identify/"
    for kind, animals in (("known", KNOWN), ("strangers'", range(FIRST + 200, FIRST + 215))):
        photos = [ear_photo(animal, 9, size=(4032, 3024)) for animal in animals[:15]]
        report(
            f"{kind} 12 MP", lambda turn, own=photos: api.post(address, files={"file": own[turn]}).raise_for_status()
        )

    galleries, probes = (
        [papers_vectors(tmp_path / part / str(animal)) for animal in KNOWN] for part in ("enroll", "known")
    )
    for name, recipe in recipes.FOR_EARS.items():
        scores = classifiers.fit(recipe.spec.matcher, galleries)
        print(
            name, np.mean([scores(vector).argmax() == own for own, vectors in enumerate(probes) for vector in vectors])
        )
