"""Writes the backup of drawn data that later releases must open: python -m tests.backups.make"""

import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
from PIL import Image

from tests import lanes
from tests.processes import Site, write_photos

CROPPED = ["--trait", "muzzle", "--cropped"]

with tempfile.TemporaryDirectory() as scratch, Site((folder := Path(scratch)) / "data") as site:
    site.serve()
    site.run("enroll", write_photos(folder / "herd", {"1/a.jpg": (1, 0), "2/a.jpg": (2, 0)}), *CROPPED)
    (folder / "herd.csv").write_text("Tag,Name,DOB,Group,Weight\n1,Ivy (drawn),2024-03-20,North,410\n")
    site.run("import-animals", folder / "herd.csv")
    visit = write_photos(folder / "visit", {"a.jpg": (1, 1), "b.jpg": (9, 0)})
    still = np.asarray(Image.open(visit / "a.jpg").convert("RGB").resize((256, 256)))
    lanes.write_video(visit / "c.mp4", [(time / 5, still, []) for time in range(4)])
    site.run("identify", visit, *CROPPED, "--camera", "Race")
    site.run("backup", Path(__file__).with_name(f"{version('herdid')}.zip"))
