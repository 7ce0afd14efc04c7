"""A hundred seeded kills in one installation. Run this file with pytest -s."""

import random
import time

from tests.crashes import MOMENTS, VICTIMS, Ordeal


def test_a_hundred_kills(site):
    ordeal = Ordeal(site)
    cases = [
        (victim, moment) for victim in VICTIMS for moment in MOMENTS for _ in range(1 if moment == "training" else 8)
    ]
    for seed, case in enumerate(random.Random(0).sample(cases, len(cases))):
        began = time.monotonic()
        ordeal.run(*case, seed)
        print(seed, *case, f"{time.monotonic() - began:.1f} s", flush=True)
    print(f"{len(cases)} kills, and each of {ordeal.check()} files has its one result")
