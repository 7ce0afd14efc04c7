import re
import subprocess
import sys
from pathlib import Path

import openpyxl

from tests.farm import side_by_side
from tests.processes import write_photos

API_PAGE = Path(__file__).parents[1] / "docs" / "api.md"


def test_the_examples_of_the_api_page_work(site, tmp_path):
    site.serve()
    site.run("enroll", write_photos(tmp_path / "herd", {"017/a.jpg": (1, 0)}), "--trait", "muzzle", "--cropped")
    (tmp_path / "cow.jpg").write_bytes(side_by_side(1, sizes=[500]))
    (tmp_path / "herd.csv").write_text("Tag\n018\n")
    token = site.run("token", "office").stdout.strip()
    env = site.env | {"PATH": f"{site.program.parent}:{site.env['PATH']}", "HERDID_TOKEN": token}
    page = API_PAGE.read_text().replace("http://127.0.0.1:8000", site.url)
    programs = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}
    printed = "".join(
        subprocess.run(
            [*programs[language], code], cwd=tmp_path, env=env, text=True, stdout=subprocess.PIPE, check=True
        ).stdout
        for language, code in re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL)
    )
    for expected in (
        "Would add 1 animal",
        '"decision":"match"',
        '"managementTag":"017"',
        "Is it 017? yes",
        "event 1 gone",
    ):
        assert expected in printed
    assert openpyxl.load_workbook(tmp_path / "animals.xlsx").active["A2"].value == "017"
