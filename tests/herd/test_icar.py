import json
from urllib.parse import quote, urlparse

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT202012

from herd.sheets.importing import import_animals
from tests.shared_data import SHARED_DATA, needs_shared_data

SCHEMAS = SHARED_DATA / "icar-ade-1.3"
SHEET = b"""Tag,EID,Official ID,Name,Sex,Breed,DOB,Dam,Sire,Arrived,Sold,Died
1,982000123456789,UK230011200123,Daisy,F,Jersey,2020-01-31,,,2021-05-01,,
2,,,,steer,,2024-03-01,1,AI-77,,2026-02-01,
3,,,,,,,,,,,2026-03-01
"""
LOCATION = "/api/v1/icar/locations/uk.cph/34/123/1234"


@pytest.fixture(autouse=True)
def records(herd):
    herd.holding_scheme, herd.holding_id = "uk.cph", "34/123/1234"
    herd.save()
    assert import_animals(herd, SHEET).added == 3


def validate(reply, collection):
    def retrieve(address):
        return Resource(json.loads((SCHEMAS / urlparse(address).path.lstrip("/")).read_text()), DRAFT202012)

    schema = {"$ref": f"file:///collections/icar{collection}Collection.json"}
    options = {"registry": Registry(retrieve=retrieve), "format_checker": Draft202012Validator.FORMAT_CHECKER}
    validator = Draft202012Validator(schema, **options)
    validator.validate(reply)
    assert not validator.is_valid({"member": [{}]})  # so the references were followed


@needs_shared_data
@pytest.mark.parametrize(
    ("path", "collection", "count"),
    [
        ("/api/v1/icar/locations", "Location", 1),
        (f"{LOCATION}/animals?pageSize=2", "AnimalCore", 2),
        (f"{LOCATION}/animals", "AnimalCore", 3),
        *(
            (f"{LOCATION}/{kind.lower()}s", f"Movement{kind}Event", 1)
            for kind in ("Birth", "Arrival", "Departure", "Death")
        ),
    ],
)
def test_replies_are_valid_by_the_standards_schemas(api, path, collection, count):
    reply = api.get(path).json()
    assert len(reply["member"]) == count
    validate(reply, collection)


def test_an_animal_has_its_ids_and_parents_under_an_escaped_holding_number(api):
    reply = api.get(f"/api/v1/icar/locations/uk.cph/{quote('34/123/1234', safe='')}/animals").json()
    daisy, calf = (next(each for each in reply["member"] if each["managementTag"] == tag) for tag in "12")
    assert (daisy["specie"], daisy["birthDate"][:10]) == ("Cattle", "2020-01-31")
    assert (
        calf["parentage"][0]["identifier"]
        == daisy["identifier"]
        == {"scheme": "std.iso.11785", "id": "982000123456789"}
    )
    assert (calf["gender"], calf["status"]) == ("MaleNeuter", "OffFarm")
    assert api.get(f"{LOCATION}/animals?meta-modified-from=2999-01-01T00:00:00Z").json()["member"] == []
    assert api.get("/api/v1/icar/locations/uk.cph/1/animals").status_code == 404
