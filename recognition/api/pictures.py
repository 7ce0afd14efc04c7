"""Media files, for members of their herd only."""

from pathlib import Path

from django.http import FileResponse, Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request

from herd import files
from herd.api.access import ScopedViewSet
from herd.api.conventions import WhateverIsAccepted
from herd.models import Media
from recognition import pictures
from recognition.models import Crop

_RETURNS_JPEG = extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})


class MediaViewSet(ScopedViewSet):
    queryset = Media.objects.all()
    content_negotiation_class = WhateverIsAccepted

    @_RETURNS_JPEG
    @action(detail=True)
    def preview(self, request: Request, pk: str) -> FileResponse:
        """The upright photo, at most 1,024 pixels long."""
        return _send(files.preview(self.get_object()))

    @_RETURNS_JPEG
    @action(detail=True)
    def large(self, request: Request, pk: str) -> FileResponse:
        """The upright photo, at most 3,000 pixels long."""
        return _send(files.large(self.get_object()))

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    @action(detail=True)
    def original(self, request: Request, pk: str) -> FileResponse:
        """The file exactly as it was uploaded."""
        return _send(self.get_object().original, as_attachment=True)


class CropViewSet(ScopedViewSet):
    queryset = Crop.objects.select_related("sighting__media")
    herd_field = "sighting__herd"
    content_negotiation_class = WhateverIsAccepted

    @_RETURNS_JPEG
    @action(detail=True)
    def picture(self, request: Request, pk: str) -> FileResponse:
        """What is inside a sighting's box."""
        return _send(pictures.crop_picture(self.get_object()))

    @_RETURNS_JPEG
    @action(detail=True)
    def portrait(self, request: Request, pk: str) -> FileResponse:
        """The box with its surroundings."""
        return _send(pictures.portrait(self.get_object()))

    @_RETURNS_JPEG
    @action(detail=True)
    def tracing(self, request: Request, pk: str) -> FileResponse:
        """An ear with its traced veins drawn in."""
        return _send(pictures.tracing(self.get_object()))


def _send(path: Path, as_attachment: bool = False) -> FileResponse:
    if not path.exists():
        raise Http404("The file is missing from the data folder.")
    return FileResponse(
        path.open("rb"), as_attachment=as_attachment, headers={"Cache-Control": "private, max-age=3600"}
    )
