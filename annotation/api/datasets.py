import tempfile

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.datasets import exporting, importing
from annotation.datasets.source import Source
from herd.api.access import InHerdSerializer, caller, herd_to_change
from herd.api.conventions import UploadField, WhateverIsAccepted, validated
from herd.models import BOXED_CHOICES, Role
from herdid import paths


class ImportSerializer(InHerdSerializer):
    file = UploadField(help_text="A zip of a YOLO, COCO, Pascal VOC or LabelMe dataset.")
    trait = serializers.ChoiceField(BOXED_CHOICES)
    classes = serializers.ListField(child=serializers.CharField(), default=list, help_text="Those that are the trait.")


class ImportedSerializer(serializers.Serializer):
    summary = serializers.CharField()
    photos = serializers.IntegerField()
    boxes = serializers.IntegerField()
    already_here = serializers.IntegerField()
    unfinished = serializers.IntegerField()
    other_classes = serializers.DictField(child=serializers.IntegerField())
    problems = serializers.ListField(child=serializers.CharField())


class ExportSerializer(InHerdSerializer):
    trait = serializers.ChoiceField(BOXED_CHOICES, required=False, help_text="Needed when several are labeled.")
    format = serializers.ChoiceField(list(exporting.FORMATS), default="yolo")


class ImportView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=ImportSerializer, responses=ImportedSerializer)
    def post(self, request: Request) -> Response:
        """Adds a dataset's photos and boxes. Bad labels are listed, and the rest go in."""
        given = validated(ImportSerializer, request)
        herd = herd_to_change(request, given.get("herd"), Role.MANAGER)
        result = importing.import_boxes(
            herd, Source.from_zip(given["file"]), given["trait"], given["classes"], caller(request)
        )
        return Response(ImportedSerializer(result).data)


class ExportView(APIView):
    content_negotiation_class = WhateverIsAccepted

    @extend_schema(parameters=[ExportSerializer], responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> FileResponse:
        """The finished photos of one trait, with their boxes."""
        given = validated(ExportSerializer, request)
        herd = herd_to_change(request, given.get("herd"), Role.MANAGER)
        trait = given.get("trait") or exporting.only_labeled_trait(herd)
        files = exporting.export_boxes(herd, trait, given["format"])
        archive = tempfile.TemporaryFile(dir=paths.data_dir())  # noqa: SIM115 - the response closes it
        exporting.write_zip(files, archive)
        archive.seek(0)
        return FileResponse(archive, as_attachment=True, filename=f"{trait}-boxes-{given['format']}.zip")
