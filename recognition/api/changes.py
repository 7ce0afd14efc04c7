from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from herd.api import animals
from herd.api.access import InHerdSerializer, herd_to_change
from herd.api.conventions import validated
from herd.models import Animal, Herd, Role
from recognition import changes, results
from recognition.api import events
from recognition.api.serializers import SightingHistorySerializer
from recognition.models import Change


class CursorSerializer(InHerdSerializer):
    cursor = serializers.CharField(allow_blank=True, default="", help_text="From the last reply. Empty at first.")
    page_size = serializers.IntegerField(min_value=1, max_value=500, default=100)


class ChangeSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(Change.Kind.choices)
    id = serializers.CharField()
    record = serializers.DictField(allow_null=True, help_text="As it is now. Null if it is no longer in the herd.")
    merged_into = serializers.UUIDField(allow_null=True)


class FeedSerializer(serializers.Serializer):
    changes = ChangeSerializer(many=True)
    cursor = serializers.CharField(allow_blank=True)
    has_more = serializers.BooleanField()


class ChangesView(APIView):
    @extend_schema(parameters=[CursorSerializer], responses=FeedSerializer)
    def get(self, request: Request) -> Response:
        """Every animal, event and sighting that has changed since the cursor. After a restore, an old one gets 410."""
        given = validated(CursorSerializer, request)
        herd = herd_to_change(request, given.get("herd"), Role.VIEWER)
        found, cursor = changes.since(herd, given["cursor"], given["page_size"])
        keys = list(dict.fromkeys((change.kind, change.record_id) for change in found))
        records = _records(herd, keys, request)
        absent = [pk for kind, pk in keys if kind == Change.Kind.ANIMAL and (kind, pk) not in records]
        merged = {str(each.pk): each.merged_into_id for each in Animal.with_deleted.filter(pk__in=absent, herd=herd)}
        listed = [
            {"kind": kind, "id": pk, "record": records.get((kind, pk)), "merged_into": merged.get(pk)}
            for kind, pk in keys
        ]
        return Response({"changes": listed, "cursor": cursor, "has_more": len(found) == given["page_size"]})


def _records(herd: Herd, keys: list[tuple[str, str]], request: Request) -> dict[tuple[str, str], Any]:
    sources: dict[str, tuple[Any, Any]] = {
        Change.Kind.ANIMAL: (animals.in_full().filter(herd=herd), animals.AnimalSerializer),
        Change.Kind.EVENT: (events.in_full().filter(animal__herd=herd), events.EventSerializer),
        Change.Kind.SIGHTING: (results.with_decisions(herd.sightings.all()), SightingHistorySerializer),
    }
    found: dict[tuple[str, str], Any] = {}
    for kind, (records, serializer) in sources.items():
        wanted = records.filter(pk__in=[pk for its_kind, pk in keys if its_kind == kind])
        found |= {
            (kind, str(each["id"])): each for each in serializer(wanted, many=True, context={"request": request}).data
        }
    return found
