"""Damages good label files, spreadsheets and tags at random, far more often than the tests do. Run with pytest -s."""

import io
import json
import random
import re
import time
import traceback
import zipfile
from contextlib import suppress

from herd import tags
from herd.errors import Refused
from herd.sheets import writing
from herd.sheets.importing import import_animals
from recognition.vision.boxes import WHOLE
from tests.annotation.test_formats import COCO, LABELME, VOC, boxes, read
from tests.farm import zipped

ODD = [b"", b"-1", b"0", b"1e999", b"nan", b"null", b"[]", b"{}", b'""', b"true", b"9" * 5000, b"\0", b"\xff\xfe"]
ODD += [
    b"\\ud800",
    b"[" * 3000,
    b"&amp;",
    b"<a>",
    b"\n",
    b"\r",
    b'"',
    b";",
    "²٣１".encode(),
    b"0001-01-01",
    b"*a",
    b"!!set",
]
ROWS = [
    ["Tag", "EID", "DOB", "Sex", "Dam", "Weight", "Date"],
    ["017", "982000123456789", "2024-03-20", "F", "9", 410.5, "20/3/25"],
]
SHAPE = {"image_id": 0, "category_id": 3, "bbox": [20, 20, 80, 60], "segmentation": [[20, 20, 100, 20, 60, 80]]}
LABELS = {
    "labels/a.txt": "0 0.3 0.5 0.4 0.6\n1 0.1 0.2 0.5 0.3 0.2 0.8",
    "data.yaml": "train: images\nnames: {0: face, 1: body}",
    "a.xml": VOC.format(""),
    "coco.json": json.dumps(COCO | {"annotations": [SHAPE]}),
    "a.json": json.dumps(LABELME | {"shapes": [{"label": "x", "shape_type": "circle", "points": [[9, 9], [20, 20]]}]}),
}


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        words = list(re.finditer(rb'"[^"]*"|[\w.]+|.', content, re.DOTALL))
        start, end = rng.choice(words).span() if words else (0, 0)
        content = content[:start] + rng.choice([*ODD, rng.randbytes(2), content[start:end] * 2]) + content[end:]
    return content


def table(format):
    writing.write(ROWS, format, file := io.BytesIO())
    return file.getvalue()


def test_each_parser_reads_or_refuses(herd):
    with zipfile.ZipFile(io.BytesIO(table("xlsx"))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    plain, rng, faults = table("csv"), random.Random(0), {}

    def labels():
        name = rng.choice(list(LABELS))
        found = boxes(read({"labels/a.txt": LABELS["labels/a.txt"], name: damaged(LABELS[name].encode(), rng)}))
        assert all(box.area > 0 and box.clipped_to(WHOLE) == box for box in found)

    def workbook():
        name = rng.choice(["xl/worksheets/sheet1.xml"] * 5 + list(parts))
        import_animals(herd, zipped(parts | {name: damaged(parts[name], rng)}).read(), dry_run=True)

    def tag():
        text = damaged(rng.choice([b"A 00000 0 982 000123456789", b"3D6.00075BCD15", b"8000F580075BCD15"]), rng)
        tags.spellings(text := text.decode(errors="replace"))
        assert re.fullmatch(r"[0-9]{15}|", tags.clean_eid(text))
        tags.clean_tag(text)

    for attempt, times in [
        (labels, 20_000),
        (lambda: import_animals(herd, damaged(plain, rng), dry_run=True), 2000),
        (workbook, 2000),
        (tag, 20_000),
    ]:
        began = time.monotonic()
        for _ in range(times):
            try:
                with suppress(Refused):
                    attempt()
            except Exception as error:
                ours = [
                    frame
                    for frame in traceback.extract_tb(error.__traceback__)
                    if "site-packages" not in frame.filename
                ]
                faults[f"{ours[-1].filename}:{ours[-1].lineno} {type(error).__name__}"] = repr(error)[:150]
        print(times, f"in {time.monotonic() - began:.0f} s")
    assert not faults, "\n".join(map(str, faults.items()))
