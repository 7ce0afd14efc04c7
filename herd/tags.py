"""One spelling for each kind of tag."""

import re
import unicodedata

from herd import limits
from herd.errors import Refused

_NUMBER_BITS, _COUNTRY_BITS = 38, 10  # of an ISO 11784 code
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?E\+[0-9]+", re.IGNORECASE)


def clean_tag(typed: str) -> str:
    """However it was spaced, and however a file system composed its accents."""
    tag = _tidy(typed)
    if not tag:
        raise Refused("Give the animal a tag.")
    if len(tag) > limits.TAG_LENGTH:
        raise Refused(f"A tag has at most {limits.TAG_LENGTH} characters.")
    if not tag.isprintable():
        raise Refused("A tag can't hold invisible characters.")
    if _ROUNDED.fullmatch(tag):
        raise Refused(f"{tag} has lost its digits in Excel. Format the column as text, and enter the ids again.")
    return tag


def clean_eid(typed: str) -> str:
    """The 15 digits of an electronic id, from the ways that readers and scale heads write it."""
    text = clean_tag(typed).upper()
    joined = re.sub(r"[ _.,-]", "", text)
    if dotted := re.fullmatch(r"([0-9A-F]{3})\.([0-9A-F]{10})", text):
        country, number = (int(part, 16) for part in dotted.groups())
    elif decimal := re.fullmatch(r"(?:[AR][0-9]{6,7}|0)?([0-9]{3})([0-9]{12})", joined):
        country, number = map(int, decimal.groups())
    elif re.fullmatch(r"[89A-F][0-9A-F]{15}", joined):  # all 64 bits. The first says that it is an animal's
        country, number = divmod(int(joined, 16) % 2 ** (_NUMBER_BITS + _COUNTRY_BITS), 2**_NUMBER_BITS)
    else:
        country = number = 0
    if not 0 < country <= 999 or number >= 10**12:
        raise Refused(f"{typed.strip()} is not an electronic id. That has 15 digits, such as 982000123456789.")
    return f"{country:03}{number:012}"


def spellings(typed: str) -> set[str]:
    """The stored values, in capitals, that a typed tag of any kind may stand for."""
    found = {_tidy(typed.replace("\0", "")).upper()}
    try:
        return found | {clean_eid(typed)}
    except Refused:
        return found


def _tidy(typed: str) -> str:
    unquoted = re.sub(r'^\s*="([^"]*)"\s*$', r"\1", typed)  # how other programs keep Excel's hands off an id
    return unicodedata.normalize("NFC", " ".join(unquoted.split()))
