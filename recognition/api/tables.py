"""Spreadsheets in and out, and the roll call."""

import tempfile

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from herd import limits
from herd.api.access import InHerdSerializer, ScopedKeyField, caller, herd_to_change
from herd.api.conventions import UploadField, WhateverIsAccepted, validated
from herd.models import Animal, Batch, Group, Media, Role
from herd.sheets import exporting, writing
from herdid import paths
from recognition import lives, roll_calls, tracks
from recognition.roll_calls import RESULTS, RollCall

_RETURNS_TABLE = {(200, each.partition(";")[0]): OpenApiTypes.BINARY for each in writing.CONTENT_TYPES.values()}


class SheetSerializer(InHerdSerializer):
    file = UploadField(help_text="CSV or XLSX.")
    dry_run = serializers.BooleanField(default=False)
    dates = serializers.ChoiceField(
        ["day-first", "month-first"], required=False, help_text="Where a column doesn't show."
    )


class SheetResultSerializer(serializers.Serializer):
    summary = serializers.CharField()
    is_dry_run = serializers.BooleanField()
    added, changed, unchanged = (serializers.IntegerField() for _ in range(3))
    columns = serializers.DictField(child=serializers.CharField(), help_text="What each heading was read as.")
    ignored_columns, ignored_sheets, problems = (serializers.ListField(child=serializers.CharField()) for _ in range(3))


class ImportAnimalsView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=SheetSerializer, responses=SheetResultSerializer)
    def post(self, request: Request) -> Response:
        """Adds animals and updates them by tag. Bad rows are listed, and the rest go in."""
        given = validated(SheetSerializer, request)
        herd = herd_to_change(request, given.get("herd"), Role.MANAGER)
        day_first = given["dates"] == "day-first" if "dates" in given else None
        content = given["file"].read(limits.SHEET_BYTES + 1)
        result = lives.import_animals(herd, content, by=caller(request), day_first=day_first, dry_run=given["dry_run"])
        return Response(SheetResultSerializer(result).data)


class FormatSerializer(InHerdSerializer):
    format = serializers.ChoiceField(list(writing.CONTENT_TYPES), default="csv")


class PeriodSerializer(InHerdSerializer):
    batch = ScopedKeyField(queryset=Batch.objects.all(), pk_field=serializers.UUIDField(), required=False)
    first = serializers.DateField(required=False, help_text="The first day, where there is no `batch`.")
    last = serializers.DateField(required=False, help_text="Default: today.")


class RollCallSerializer(PeriodSerializer):
    group = ScopedKeyField(queryset=Group.objects.all(), required=False)


class RollCallPageSerializer(RollCallSerializer):
    result = serializers.ChoiceField(RESULTS, default="missing")


class RollCallFileSerializer(RollCallSerializer, FormatSerializer):
    pass


class SightingsFileSerializer(PeriodSerializer, FormatSerializer):
    pass


class PassagesFileSerializer(FormatSerializer):
    batch = ScopedKeyField(queryset=Batch.objects.all(), pk_field=serializers.UUIDField(), required=False)
    video = ScopedKeyField(queryset=Media.objects.all(), pk_field=serializers.UUIDField(), required=False)


class CalledSerializer(serializers.ModelSerializer):
    last_seen = serializers.DateTimeField(allow_null=True)

    class Meta:
        model = Animal
        fields = ["id", "tag", "name", "status", "last_seen"]


class RollCallView(GenericAPIView):
    filter_backends = ()

    @extend_schema(parameters=[RollCallPageSerializer], responses=CalledSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Who is `missing`, `seen`, or seen though not belonging (`stray`). By default in the past week."""
        given = validated(RollCallPageSerializer, request)
        herd, result = herd_to_change(request, given.pop("herd", None), Role.VIEWER), given.pop("result")
        page = self.paginate_queryset(RollCall.of(herd, **given).lists()[result])
        return self.get_paginated_response(CalledSerializer(page, many=True).data)


class _TableView(APIView):
    content_negotiation_class = WhateverIsAccepted

    @staticmethod
    def send(name: str, rows: writing.Rows, format: str) -> FileResponse:
        file = tempfile.TemporaryFile(dir=paths.data_dir())  # noqa: SIM115 - the response closes it
        writing.write(rows, format, file)
        file.seek(0)
        return FileResponse(
            file, as_attachment=True, filename=f"{name}.{format}", content_type=writing.CONTENT_TYPES[format]
        )


class ExportAnimalsView(_TableView):
    @extend_schema(parameters=[FormatSerializer], responses=_RETURNS_TABLE)
    def get(self, request: Request) -> FileResponse:
        """A table that imports again unchanged."""
        given = validated(FormatSerializer, request)
        herd = herd_to_change(request, given.get("herd"), Role.VIEWER)
        return self.send("animals", exporting.animal_rows(herd), given["format"])


class ExportSightingsView(_TableView):
    @extend_schema(parameters=[SightingsFileSerializer], responses=_RETURNS_TABLE)
    def get(self, request: Request) -> FileResponse:
        """By default all of them, the latest first."""
        given = validated(SightingsFileSerializer, request)
        herd, format = herd_to_change(request, given.pop("herd", None), Role.VIEWER), given.pop("format")
        return self.send("sightings", roll_calls.sighting_rows(herd, **given), format)


class ExportPassagesView(_TableView):
    @extend_schema(parameters=[PassagesFileSerializer], responses=_RETURNS_TABLE)
    def get(self, request: Request) -> FileResponse:
        """The passages in videos, each with its five best candidates."""
        given = validated(PassagesFileSerializer, request)
        herd, format = herd_to_change(request, given.pop("herd", None), Role.VIEWER), given.pop("format")
        return self.send("passages", tracks.rows(herd, **given), format)


class ExportRollCallView(_TableView):
    @extend_schema(parameters=[RollCallFileSerializer], responses=_RETURNS_TABLE)
    def get(self, request: Request) -> FileResponse:
        given = validated(RollCallFileSerializer, request)
        herd, format = herd_to_change(request, given.pop("herd", None), Role.VIEWER), given.pop("format")
        return self.send("roll-call", RollCall.of(herd, **given).rows(), format)
