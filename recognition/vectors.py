"""Reads pgvector columns in binary, which is many times quicker than parsing their text."""

from collections.abc import Iterable

import numpy as np
from django.db.models import BinaryField, Func

from recognition.vision import Floats

_HEADER_BYTES = 4


def packed(column: str) -> Func:
    return Func(column, function="halfvec_send", output_field=BinaryField())


def unpack(values: Iterable[bytes]) -> Floats:
    return np.array([np.frombuffer(value, ">f2", offset=_HEADER_BYTES) for value in values], np.float32)
