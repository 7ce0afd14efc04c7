"""Pages of a list that may be too long to count on each visit."""

import json
from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet

USUALLY_COUNTED = 200_000
SELDOM_COUNTED = 10_000  # of the records that each photo adds


class Pages(Paginator):
    """Past `counted` records the count is the planner's estimate. It still tells exactly whether a next page exists."""

    object_list: QuerySet

    def __init__(self, records: QuerySet, size: int, counted: int = USUALLY_COUNTED) -> None:
        super().__init__(records, size)
        self._counted, self.is_exact = counted, True

    def validate_number(self, number: Any) -> int:
        if str(number).isdecimal() and len(str(number)) < 12:
            self._counted = max(self._counted, int(number) * self.per_page)
        return super().validate_number(number)

    @cached_property
    def count(self) -> int:
        records = self.object_list.order_by().values("pk")
        if (found := records[: self._counted + 1].count()) <= self._counted:
            return found
        self.is_exact = False
        return max(found, json.loads(records.explain(format="json"))[0]["Plan"]["Plan Rows"])
