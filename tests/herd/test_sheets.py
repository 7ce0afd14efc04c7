import csv
import io
from datetime import date, datetime

import openpyxl
import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from herd import animals, limits
from herd.errors import Refused
from herd.models import Herd
from herd.sheets import cells, exporting, writing
from herd.sheets.importing import import_animals

CLEAN = """Tag,EID,Name,Sex,DOB,Dam,Group,Weight
017,982000123456789,Zoë,F,2021-03-25,,North,612.5
018,982000123456790,Max,M,2024-02-01,017,North,301
"""
shares_the_database = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def exported(herd, format="csv"):
    file = io.BytesIO()
    writing.write(exporting.animal_rows(herd), format, file)
    return file.getvalue()


def records(herd):
    return [row[:-1] for row in list(exporting.animal_rows(herd))[1:]]


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Cover"
    sheet = book.create_sheet("Herd")
    for row in rows:
        sheet.append(row)
    for cell in sheet["A"]:
        cell.number_format = "000"
    book.save(file)
    return file.getvalue()


AS_PEOPLE_SAVE_IT = {
    "semicolons": CLEAN.replace(",", ";").replace("612.5", "612,5").encode("cp1252"),
    "tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "title": ("sep=,\nHerd list, spring\nTag\n\n,,,\n" + CLEAN.replace("\n", "\n\n")).encode("utf-8-sig"),
    "units and total": (CLEAN.replace("Weight\n", "Weight\n,-,,,,,,(kg)\n") + "Total,,,,,,,913.5\n").encode(),
    "ids as numbers": CLEAN.replace("789,", "789.0,").replace("982000123456790", '"982,000,123,456,790"').encode(),
    "headings": CLEAN.replace("Tag,EID,Name,Sex,DOB", "VID No., rfid ,NAME,gender,Date of Birth").encode(),
    "day first": CLEAN.replace("2021-03-25", "25/03/2021").replace("2024-02-01", "1.2.24").encode(),
    "month first": CLEAN.replace("2021-03-25", "3/25/2021 12:00:00 AM").replace("2024-02-01", "02/01/2024").encode(),
    "month named": CLEAN.replace("2021-03-25", "25-MAR-21").replace("2024-02-01", '"February 1st, 2024"').encode(),
    "reader": CLEAN.replace("982000123456789", "8000F580075BCD15")
    .replace("\n017", '\n="017"')
    .replace(",F,,", ",heifer,NA,")
    .encode(),
    "workbook": workbook(
        ["Herd list"],
        ["Tag", "EID", "Name", "Sex", "DOB", "Dam", "Group", "Weight"],
        [17, 982000123456789, "Zoë", "Cow", datetime(2021, 3, 25), None, "North", 612.5],
        [],
        [18, "982 000123456790", "Max", "bull", date(2024, 2, 1), "017", "north", 301],
    ),
}


@pytest.mark.parametrize("content", AS_PEOPLE_SAVE_IT.values(), ids=AS_PEOPLE_SAVE_IT)
def test_a_file_as_people_save_it_reads_like_the_clean_one(herd, content):
    clean = Herd.objects.create(name="Clean", time_zone=herd.time_zone)
    import_animals(clean, CLEAN.encode())
    assert import_animals(herd, content).problems == []
    assert records(herd) == records(clean)
    calf = herd.animals.get(tag="018")
    assert (calf.dam.name, calf.birth_date, calf.events.get(kind="weight").weight_kg) == ("Zoë", date(2024, 2, 1), 301)


def test_dates_that_read_two_ways_are_asked_about(herd):
    content = b"Tag,DOB\n1,01/02/2024\n2,03/03/2024\n"
    with pytest.raises(cells.AmbiguousDates, match="DOB, 01/02/2024"):
        import_animals(herd, content)
    import_animals(herd, content, day_first=False)
    assert herd.animals.get(tag="1").birth_date == date(2024, 1, 2)
    with pytest.raises(Refused, match="13/01/2024, with the day first, and 01/13/2024"):
        import_animals(herd, b"Tag,DOB\n1,13/01/2024\n2,01/13/2024\n", day_first=True)


def test_a_dry_run_lists_what_is_ignored_and_bad_and_changes_nothing(herd):
    animals.register(herd, "005")
    lines = ["Tag,EID,Color,Weight", "1,,red", "NA,,red", "2,9.82E+14", "5", "3,,,1.250", "4,,,1,250", "=1+1"]
    result = import_animals(herd, "\n".join(lines).encode(), dry_run=True)
    assert (result.added, result.ignored_columns, herd.animals.count()) == (2, ["Color"], 1)
    causes = ["Row 3: It has no tag", "Row 4: 9.82E+14 has lost", "Row 5: The herd has 005", "two ways", "more cells"]
    assert [cause in problem for cause, problem in zip(causes, result.problems, strict=True)] == [True] * 5


def test_rows_update_by_tag_and_a_known_electronic_id_retags(herd):
    import_animals(herd, CLEAN.encode())
    lines = "VID,EID,Weight (lb),Date,Time\n017,,1000,2026-05-01,09:00\n"
    lines += "017,,1100,2026-06-01,09:00\n300,982000123456790,,,\n"
    result = import_animals(herd, lines.encode())
    assert (result.added, result.changed, result.ignored_columns) == (0, 2, ["Time"])
    assert herd.animals.get(name="Max").tag == "300"
    assert [event.weight_kg for event in herd.animals.get(name="Zoë").events.filter(kind="weight")][:2] == [
        453.59,
        498.95,
    ]
    assert import_animals(herd, lines.encode()).changed == 0
    assert (
        "017 belongs to 017, but 982000123456790 belongs to 300"
        in import_animals(herd, b"Tag,EID\n017,982000123456790").problems[0]
    )
    assert "Row 2 is also about 9" in import_animals(herd, b"Tag,Sex\n9,F\n9,M").problems[0]


@pytest.mark.parametrize("order", [1, -1])
def test_a_sheet_may_list_two_animals_that_had_one_tag(herd, order):
    rows = ["7,2015-01-01,2020-01-01", "7,2022-01-01,"][::order]
    assert import_animals(herd, "\n".join(["Tag,Born,Sold", *rows]).encode()).added == 2
    copy = Herd.objects.create(name="Copy")
    assert import_animals(copy, exported(herd)).added == 2
    assert sorted(records(copy), key=str) == sorted(records(herd), key=str)


texts = st.text("ab=+-@'\" ,;\n0é<", max_size=8) | st.sampled_from(["=1+1", "'=1", "007", "1E5", "Tag", '="7"'])


@shares_the_database
@given(texts, texts, st.sampled_from(["csv", "xlsx"]))
def test_an_export_holds_no_formula_and_imports_again_unchanged(herd, tag, notes, format):
    with transaction.atomic():
        import_animals(herd, CLEAN.encode())
        animals.register(herd, tag.strip() or "x", notes=notes, name=notes, sire_tag=tag.strip())
        content, before = exported(herd, format), records(herd)
        result = import_animals(herd, content)
        assert records(herd) == before
        assert (result.added, result.changed, result.problems) == (0, 0, [])
        transaction.set_rollback(True)
    if format == "csv":
        written = [cell for row in csv.reader(io.StringIO(content.decode("utf-8-sig"))) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in written)
    else:
        written = [cell for row in openpyxl.load_workbook(io.BytesIO(content)).active for cell in row]
        assert "f" not in {cell.data_type for cell in written}
        assert {"017", "982000123456789"} <= {cell.value for cell in written}


@given(
    st.dates(date(1950, 1, 1), date(2026, 12, 31)),
    st.sampled_from(["%Y/%m/%d", "%d.%m.%Y", "%d %b %y", "%B %d, %Y", "%Y%m%d", "%a %d/%m/%Y", "%Y-%m-%dT23:30:00Z"]),
)
def test_a_date_reads_back_from_each_spelling(day, spelling):
    assert cells.read_date(f"{day:{spelling}}", True, date(2027, 1, 1)) == day


@shares_the_database
@given(
    st.binary(max_size=60)
    | st.text('0123456789,;"\n/-.E+ NAx\0', max_size=60).map(lambda rows: (CLEAN + rows).encode())
)
def test_any_file_is_read_or_refused(herd, content):
    for file in (content, b"PK\x03\x04" + content):
        try:
            assert import_animals(herd, file, dry_run=True).summary
        except Refused as refusal:
            assert str(refusal)


def test_too_many_rows_are_refused(herd, monkeypatch):
    monkeypatch.setattr(limits, "SHEET_ROWS", 1)
    with pytest.raises(Refused, match="more than 1 rows"):
        import_animals(herd, CLEAN.encode())
