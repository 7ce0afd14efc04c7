"""Paging and errors, alike for every endpoint."""

from typing import Any

from django import forms
from django_filters import NumberFilter
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response
from rest_framework.views import exception_handler

from herd.errors import Conflict, Refused


class Pagination(PageNumberPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500


class IdFilter(NumberFilter):
    """Unlike a choice of records, it doesn't reveal whether another herd has that id."""

    field_class = forms.IntegerField


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        return Response({"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400)
    return exception_handler(error, context)
