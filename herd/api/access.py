"""Which herds a caller may reach."""

from typing import cast

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.viewsets import GenericViewSet

from herd import access, herds
from herd.models import Herd, User


def caller(request: Request) -> User:
    return cast(User, request.user)


def herd_to_change(request: Request, herd: Herd | None, role: str) -> Herd:
    """A caller with one herd need not name it."""
    herd = herd or herds.only_herd(access.herds_of(caller(request)), "`herd`")
    access.require(caller(request), herd, role)
    return herd


class ScopedViewSet(GenericViewSet):
    """Other herds' records are not forbidden but absent."""

    herd_field = "herd"

    def get_queryset(self) -> QuerySet:
        if not self.request.user.is_authenticated:  # schema generation
            return super().get_queryset().none()
        ids = access.herds_of(caller(self.request)).values_list("pk", flat=True)
        own = list(ids) if self.action == "list" else ids  # plain numbers let PostgreSQL read a page from an index
        return super().get_queryset().filter(**{f"{self.herd_field}__in": own})


class ScopedKeyField(serializers.PrimaryKeyRelatedField):
    """The id of a record in one of the caller's herds."""

    def get_queryset(self) -> QuerySet:
        records = cast(QuerySet, super().get_queryset())
        own = access.herds_of(caller(self.context["request"]))
        return own if records.model is Herd else records.filter(herd__in=own)


class InHerdSerializer(serializers.Serializer):
    herd = ScopedKeyField(queryset=Herd.objects.all(), required=False, help_text="Needed only if you have several.")
