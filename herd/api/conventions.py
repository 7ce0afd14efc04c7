"""Paging, input and errors, alike for every endpoint."""

from datetime import datetime
from functools import partial
from typing import Any, cast

from django import forms
from django.db.models import QuerySet
from django_filters import IsoDateTimeFilter, NumberFilter
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from herd.errors import Conflict, Gone, Refused
from herd.paging import USUALLY_COUNTED, Pages


class Pagination(PageNumberPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500
    last_page_strings = ()

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any] | None:
        self.django_paginator_class = partial(Pages, counted=getattr(view, "counted", USUALLY_COUNTED))  # type: ignore[assignment]
        return super().paginate_queryset(queryset, request, view)

    def get_paginated_response(self, data: Any) -> Response:
        reply = super().get_paginated_response(data)
        reply.data["is_count_exact"] = cast(Any, self.page).paginator.is_exact
        return reply

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        described = super().get_paginated_response_schema(schema)
        described["properties"]["is_count_exact"] = {"type": "boolean", "description": "A long list's is estimated."}
        return described


class IdFilter(NumberFilter):
    """Unlike a choice of records, it doesn't reveal whether another herd has that id."""

    field_class = forms.IntegerField


class MomentFilter(IsoDateTimeFilter):
    def filter(self, records: QuerySet, moment: datetime | None) -> QuerySet:
        """In UTC, since PostgreSQL takes fewer offsets than ISO allows."""
        return super().filter(records, moment and serializers.DateTimeField().run_validation(moment))


class WhateverIsAccepted(BaseContentNegotiation):
    def select_renderer(self, *_: object, **__: object) -> tuple[BaseRenderer, str]:
        return JSONRenderer(), JSONRenderer.media_type


@extend_schema_field(OpenApiTypes.BINARY)
class UploadField(serializers.FileField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_empty_file=True, **options)  # refused later, with a better reason


def validated(serializer_class: type[serializers.Serializer], request: Request) -> dict[str, Any]:
    given = request.query_params if request.method == "GET" else request.data
    serializer = serializer_class(data=given, context={"request": request})
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        return Response(
            {"detail": str(error)},
            status=409 if isinstance(error, Conflict) else 410 if isinstance(error, Gone) else 400,
        )
    return exception_handler(error, context)
