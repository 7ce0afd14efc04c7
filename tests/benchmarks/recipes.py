"""Trains each recipe on a set's `enroll` photos for the same time, and scores it on `known` and `strangers`.

python -m tests.benchmarks.recipes cattle-face --minutes 1 [--recipe NAME ...] [--sweep]
"""

import argparse
from dataclasses import replace
from datetime import date

import numpy as np
from PIL import Image
from sklearn.metrics import roc_auc_score

from herdid import paths
from recognition.vision import gallery, recipes
from recognition.vision.encoder_training import Learner
from recognition.vision.trials import Bench, Reference
from tests.shared_data import SHARED_DATA

GALLERY_SIZES = [1, 2, 3, 5, 10, 20, 30]
TRAITS = {"cattle-face": "face", "cattle-coat": "body", "muzzle-crops": "muzzle"}


def read(folder):
    files = sorted(folder.glob("*/*.jpg"))
    return [Image.open(file).convert("RGB") for file in files], np.array([file.parent.name for file in files])


def train_and_embed(recipe, parts, minutes):
    images, tags = parts["enroll"]
    animals = np.unique(tags, return_inverse=True)[1].tolist()
    learner, steps = Learner(recipe, max(animals) + 1, paths.weights_dir()), []
    prepared = list(learner.encoder.prepare(images))
    learner.learn(prepared, animals, 60 * minutes, 1, lambda done, loss: steps.append(loss))
    vectors = {part: learner.encoder.embed(parts[part][0]) for part in ("known", "strangers")}
    return vectors | {"enroll": learner.encoder.embed_prepared(prepared)}, len(steps)


def score(vectors, parts, matcher, size):
    """Top-1, and the AUROC of the best candidate's score."""

    def references(some):
        return [Reference(0, vector, date.min, 0) for vector in some]

    tags = np.unique(parts["enroll"][1])
    own = [vectors["enroll"][parts["enroll"][1] == tag] for tag in tags]
    chosen = [some[np.random.default_rng(0).permutation(len(some))[:size]] for some in own]
    bench = Bench([references(some) for some in chosen], None, matcher)
    known, strangers = (
        np.array([each.similarity for each in bench.evidence(references(vectors[part]))])
        for part in ("known", "strangers")
    )
    is_known = [True] * len(known) + [False] * len(strangers)
    auroc = roc_auc_score(is_known, np.vstack([known, strangers]).max(axis=1))
    return f"{(tags[known.argmax(axis=1)] == parts['known'][1]).mean():.3f} / {auroc:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=TRAITS)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--recipe", action="append", choices=recipes.NAMES)
    parser.add_argument("--sweep", action="store_true", help="also vary the gallery's size")
    options = parser.parse_args()
    parts = {part: read(SHARED_DATA / options.set / part) for part in ("enroll", "known", "strangers")}
    trained = {}
    for name in options.recipe or recipes.NAMES:
        recipe = recipes.recipe_for(name, TRAITS[options.set])
        network = replace(recipe, spec=replace(recipe.spec, recipe="", matcher=""))  # few-shot recipes share theirs
        if network not in trained:
            trained[network] = train_and_embed(recipe, parts, options.minutes)
        vectors, steps = trained[network]
        sizes = GALLERY_SIZES if options.sweep else [gallery.SIZE]
        cells = [score(vectors, parts, recipe.spec.matcher, size) for size in sizes]
        print(f"| {name} | {steps} steps |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
