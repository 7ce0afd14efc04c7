"""Grows a generated herd to 100,000 animals and a million sightings, and times what depends on its size."""

import io
import statistics
import time
from uuid import uuid4

import numpy as np
import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from pgvector import HalfVector

from herd.models import Herd, User
from herdid.commands.drawing import muzzle_photo
from recognition import inquiries, recognizers, uploads
from recognition.models import Crop, Decision, Embedding, Gallery, Job, Sighting
from recognition.vectors import packed, unpack
from recognition.vision import matching, unit
from recognition.worker import calibrating, inquiring, shortlists
from recognition.worker.steps import step
from tests.farm import Farm

SIZES, REFERENCES, PROBES = (1000, 10_000, 100_000), 10, 400
DIMENSIONS, TRAITS = 1024, 96
PAGES = [
    "",
    "animals/",
    "animals/?q=G77",
    "batches/",
    "review/",
    "review/likely/",
    "roll-call/",
    "check-up/",
    "changes/",
]
PAGES += ["boxes/", "retraining/", "videos/", "upload/", "settings/"]
LISTS = [
    "animals",
    "sightings",
    "decisions",
    "batches",
    "photos",
    "events",
    "actions",
    "videos",
    "changes",
    "roll-call",
]

_rng = np.random.default_rng(0)
_COMMON, _BASIS = unit(_rng.random(DIMENSIONS)), unit(_rng.normal(size=(TRAITS, DIMENSIONS)))
_BASIS *= unit(np.arange(1, TRAITS + 1) ** -0.5)[:, None]


def variations(count, spread, rng):
    """Like a network's vectors, they differ mostly along a few directions."""
    return spread * (rng.normal(size=(count, TRAITS)) @ _BASIS + rng.normal(size=(count, DIMENSIONS)) / 64).astype(
        np.float32
    )


def clone(model, row, **changed):
    """Copies a record for each row of `made`."""
    fields = {field.column: changed.get(field.name, f'old."{field.column}"') for field in model._meta.concrete_fields}
    if "id" not in changed:
        del fields["id"]
    names, table = ", ".join(f'"{name}"' for name in fields), model._meta.db_table
    with connection.cursor() as sql:
        values = ", ".join(fields.values())
        sql.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {table} old, made WHERE old.id = %s", [row.pk])


def grow(herd, size):
    """Each new animal is a copy of the herd's first, with vectors of its own and ten photos from the past two years."""
    sighting = herd.sightings.filter(status="confirmed").earliest("created_at")
    animal, gallery, had = sighting.animal, sighting.animal.galleries.get(), herd.animals.count()
    rng = np.random.default_rng([herd.pk, size])
    with transaction.atomic(), connection.cursor() as sql:
        sql.execute("SET LOCAL session_replication_role = replica; SET LOCAL work_mem = '256MB'")
        sql.execute("CREATE TEMP TABLE own (n int, animal uuid, center halfvec) ON COMMIT DROP")
        with sql.copy("COPY own FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int4", "uuid", "bytea"])
            for n, center in enumerate(unit(_COMMON + variations(size - had, 0.4, rng)), had):
                copy.write_row([n, uuid4(), HalfVector(center).to_binary()])
        first = Crop.objects.order_by("id").last().pk + 1
        sql.execute(
            "CREATE TEMP TABLE shots ON COMMIT DROP AS SELECT n, animal, k, gen_random_uuid() AS photo,"
            " %s + (n - %s) * %s + k AS crop, now() - random() * interval '730 days' AS seen"
            " FROM own, generate_series(0, %s - 1) k ORDER BY seen",
            [first, had, REFERENCES, REFERENCES],
        )
        sql.execute("CREATE TEMP VIEW made AS SELECT * FROM shots JOIN own USING (n, animal) WHERE k = 0")
        clone(type(animal), animal, id="animal", tag="'G' || n")
        clone(type(animal.tags.get()), animal.tags.get(), animal="animal", value="'G' || n")
        clone(Gallery, gallery, animal="animal", center="made.center", cover="crop", size=str(REFERENCES))
        sql.execute("DROP VIEW made; CREATE TEMP VIEW made AS SELECT * FROM shots")
        clone(type(sighting.media), sighting.media, id="photo", sha256="md5(photo::text)", created_at="seen")
        clone(Sighting, sighting, id="photo", media="photo", animal="animal", seen_at="seen", created_at="seen")
        clone(Crop, sighting.crop, id="crop", sighting="photo")
        clone(Decision, sighting.decisions.get(), sighting="photo", animal="animal", created_at="seen")
        sql.execute("DROP VIEW made; CREATE TEMP TABLE poses (pose int, change halfvec) ON COMMIT DROP")
        sql.executemany(
            "INSERT INTO poses VALUES (%s, %s)",
            [(n, HalfVector(each).to_text()) for n, each in enumerate(variations(499, 0.25, rng))],
        )
        sql.execute(
            "CREATE TEMP VIEW made AS SELECT * FROM shots JOIN own USING (n, animal) JOIN poses ON pose = crop % 499"
        )
        clone(Embedding, sighting.crop.embeddings.get(), crop="crop", vector="center + change", keypoints="NULL")
        sql.execute("DROP VIEW made; SELECT setval('recognition_crop_id_seq', max(id)) FROM recognition_crop")
    with connection.cursor() as sql:
        sql.execute("VACUUM (ANALYZE, PROCESS_TOAST false)")


def timed(action, times=1):
    """Milliseconds at the 95th percentile."""
    seconds = []
    for turn in range(times):
        began = time.monotonic()
        action(turn)
        seconds.append(time.monotonic() - began)
    return round(1000 * (statistics.quantiles(seconds, n=20, method="inclusive")[-1] if times > 1 else seconds[0]))


def shortlist(herd):
    encoder, rng = recognizers.recognizer_for(herd, "muzzle").encoder_id, np.random.default_rng(1)
    ids, centers = zip(*Gallery.objects.filter(encoder=encoder).values_list("id", packed("center")), strict=True)
    centers = unit(unpack(centers))
    probes = unit(centers[rng.integers(len(ids), size=PROBES)] + variations(PROBES, 0.3, rng))
    found = []

    def search(turn):
        nearest = shortlists.nearest(encoder, probes[turn], matching.SHORTLIST)
        found.append([pk for pk, _ in nearest.values_list("pk", "animal__birth_date")])

    shortlists._sketches.cache_clear()  # generated galleries have no revisions of their own
    print("  reading the galleries:", timed(search), "ms")
    found.clear()
    slowest = timed(search, PROBES)
    held = np.mean([ids[best] in each for best, each in zip((probes @ centers.T).argmax(axis=1), found, strict=True)])
    print(f"  shortlist among {len(ids)}: {slowest} ms, holds the best {held:.2%}")


def pages(herd):
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get_or_create(username="owner", is_superuser=True)[0])
    animal, batch = herd.animals.get(tag="G77").pk, herd.batches.first().pk
    addresses = [f"/herds/{herd.pk}/{page}" for page in [*PAGES, f"animals/{animal}/", f"batches/{batch}/"]]
    addresses += [f"/api/v1/{name}/?herd={herd.pk}" for name in LISTS] + [f"/api/v1/animals/{animal}/history/"]
    for address in addresses:
        with CaptureQueriesContext(connection) as queries:
            assert client.get(address).status_code == 200, address
        count, slowest = len(queries), max(queries, key=lambda query: float(query["time"]))
        milliseconds = timed(lambda _, address=address: client.get(address), 20)
        print(f"  {address[:40]}: {count} queries, {milliseconds} ms", *[slowest] * (milliseconds > 100))


def work(herd, size):
    farm, recognizer = Farm(herd), recognizers.recognizer_for(herd, "muzzle")

    def run(purpose, name, animal, shot):
        batch = uploads.start_batch(herd, purpose, ["muzzle"], True)
        uploads.upload(batch, name, io.BytesIO(muzzle_photo(animal, shot)))
        while Job.objects.filter(state="waiting").exists():
            step(farm.herd)

    print("  calibrating:", timed(lambda _: calibrating.refit(recognizer)), "ms")
    run("identify", "a.jpg", 1, size)
    print("  enrolling an animal:", timed(lambda n: run("enroll", f"E{size + n}/a.jpg", size + n, 0), 10), "ms")
    print("  grouping a stranger's photo:", timed(lambda n: run("identify", "a.jpg", size + 100 + n // 3, n), 12), "ms")
    inquiries.start_check_up(herd.recognizers.all())
    print(
        "  searching an animal for duplicates:",
        timed(lambda _: inquiring.check_up(recognizers.recognizer_for(herd, "muzzle")), 10),
        "ms",
    )
    herd.recognizers.update(is_check_up_due=False)


def seeded(name):
    herd = Herd.objects.create(name=name)
    Farm(herd).enroll(1)
    return herd


@pytest.mark.django_db(transaction=True)
def test_a_growing_herd_beside_a_small_one():
    large, small = seeded("Large"), seeded("Small")
    grow(small, 300)
    for size in SIZES:
        grow(large, size)
        print(f"{size} animals")
        shortlist(large)
        shortlist(small)
        work(large, size)
        pages(large)
