"""What farmers, scale heads and stick readers call their columns."""

import re
import unicodedata

# Where a file has several columns for one thing, the name that stands first here wins.
_NAMES = {
    "animal_id": "permanent id",
    "tag": "tag, vid, visual id, visual tag, ear tag, management tag, management, farm tag, animal tag, visual, "
    "animal id, animal, cow, cow id, id, number, no",
    "eid": "eid, electronic id, electronic tag, rfid, eid tag, rfid tag, transponder, electronic, chip, microchip",
    "official_id": "official id, official tag, official, national id, nlis, nlis id, passport, lifetime id",
    "name": "name, animal name, cow name",
    "breed": "breed, breed code",
    "sex": "sex, gender",
    "birth_date": "birth date, dob, date of birth, born, birthday, birth, date born",
    "dam_tag": "dam, dam tag, dam id, dam vid, mother, dam eid",
    "sire_tag": "sire, sire tag, sire id, sire vid, father, sire eid",
    "group": "group, mob, pen, lot, paddock, management group",
    "status": "status",
    "arrival_date": "arrival date, arrival, arrived, date in, date on, purchase date, date purchased",
    "departure_date": "departure date, departure, departed, date out, date off, sale date, date sold, sold",
    "death_date": "death date, date of death, died, death, dod",
    "weight": "weight kg, weight, live weight, live weight kg, wt, wt kg, kg, weight kgs",
    "weight_lb": "weight lb, weight lbs, live weight lb, live weight lbs, wt lb, wt lbs, lb, lbs",
    "weight_date": "weight date, date weighed, weigh date, date, date time",
    "notes": "notes, note, comments, comment, remarks",
}
IDENTIFYING = {"animal_id", "tag", "eid", "official_id"}
DATES = ["birth_date", "arrival_date", "departure_date", "death_date", "weight_date"]


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).lower())


_MEANINGS = {_key(name): (field, rank) for field, names in _NAMES.items() for rank, name in enumerate(names.split(","))}


def recognize(headings: list[str]) -> dict[str, int]:
    """The position of each field's column."""
    ranked = []
    for position, key in enumerate(map(_key, headings)):
        if meaning := _MEANINGS.get(key) or _MEANINGS.get(re.sub(r"(number|num|no|nr)$", "", key)):
            ranked.append((meaning[1], position, meaning[0]))
    return {field: position for _, position, field in sorted(ranked, reverse=True)}
