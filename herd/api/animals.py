from contextlib import suppress
from datetime import date
from typing import Any
from uuid import UUID

import django_filters as filters
from django.db.models import Prefetch, QuerySet
from django.http import Http404
from rest_framework import mixins, serializers

from herd import access, animals, ledger, limits
from herd.api.access import ScopedKeyField, ScopedViewSet, caller, herd_to_change
from herd.api.conventions import IdFilter
from herd.errors import Refused
from herd.models import Animal, Group, Herd, Role, Tag


class TagSerializer(serializers.ModelSerializer):
    class Meta:
        model = Tag
        fields = ["kind", "value", "since", "until"]


class GroupNameField(serializers.CharField):
    def get_attribute(self, instance: Animal) -> str:
        return str(instance.group or "")


def _optional_text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=limits.TAG_LENGTH, help_text=help_text)


class AnimalSerializer(serializers.ModelSerializer):
    herd = ScopedKeyField(queryset=Herd.objects.all(), required=False)
    eid = _optional_text("Taken in any reader's spelling, and given as 15 digits.")
    dam_tag, sire_tag = _optional_text("Any of her tags."), _optional_text("Any of his tags.")
    group = GroupNameField(required=False, allow_blank=True, help_text="By name. A new name makes a group.")
    tags = TagSerializer(many=True, read_only=True)
    tagged_on = serializers.DateField(write_only=True, required=False, help_text="Of a new tag. Default: today.")
    corrects_tags = serializers.BooleanField(write_only=True, required=False, help_text="The old tag was mistyped.")

    class Meta:
        model = Animal
        fields = [
            *("id", "herd", *ledger.FIELDS, "dam", "sire", "group", "status", "left_on", "tags", "is_automatic"),
            *("tagged_on", "corrects_tags", "created_at"),
        ]
        read_only_fields = ["dam", "sire", "status", "left_on", "is_automatic"]
        validators: list[Any] = []

    def create(self, validated_data: dict[str, Any]) -> Animal:
        request = self.context["request"]
        herd = herd_to_change(request, validated_data.pop("herd", None), Role.ANNOTATOR)
        return animals.register(herd, by=caller(request), **validated_data)

    def update(self, instance: Animal, validated_data: dict[str, Any]) -> Animal:
        user = caller(self.context["request"])
        access.require(user, instance.herd, Role.MANAGER)
        if validated_data.pop("herd", instance.herd) != instance.herd:
            raise Refused("Move an animal to another herd with `animals/transfer/`.")
        return animals.update(instance, user, **validated_data)


def in_full() -> QuerySet[Animal]:
    return Animal.objects.select_related("dam", "sire", "group").prefetch_related(Prefetch("tags"))


class AnimalFilter(filters.FilterSet):
    herd = IdFilter()
    tag = filters.CharFilter(method="tagged", help_text="A tag of any kind, in any letter case.")
    on = filters.DateFilter(method="tagged", help_text="With `tag`: who wore it that day. Default: who does now.")
    search = filters.CharFilter(method="containing", help_text="Part of a name, or of a present or former tag.")
    status = filters.ChoiceFilter(choices=Animal.Status.choices)
    group = filters.CharFilter("group__name", "iexact")

    def tagged(self, queryset: QuerySet[Animal], name: str, value: Any) -> QuerySet[Animal]:
        day: date | None = self.form.cleaned_data["on"]
        if name == "on":
            return queryset
        ever = queryset.filter(pk__in=Tag.spelled(value).values("animal"))
        herds = Herd.objects.filter(pk__in=ever.values("herd"))
        wearers = (animals.wearing(each.animals.all(), value, day or each.day_of()) for each in herds)
        return queryset.filter(pk__in=[animal.pk for animal in wearers if animal])

    def containing(self, queryset: QuerySet[Animal], _name: str, text: str) -> QuerySet[Animal]:
        return animals.search(queryset, text)


class AnimalViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.CreateModelMixin, mixins.UpdateModelMixin, ScopedViewSet
):
    """Animals keep their id for life. A changed tag stays on record, and a merged animal's id leads to the other."""

    queryset = in_full()
    serializer_class = AnimalSerializer
    filterset_class = AnimalFilter
    http_method_names = ["get", "post", "patch", "delete", "head"]

    def get_object(self) -> Animal:
        try:
            return super().get_object()
        except Http404:
            if self.request.method not in ("GET", "HEAD"):  # a change meant for a merged animal must not hit the other
                raise
        with suppress(ValueError):
            self.kwargs["pk"] = animals.surviving_id(UUID(str(self.kwargs["pk"])))
        return super().get_object()


class GroupSerializer(serializers.ModelSerializer):
    class Meta:
        model = Group
        fields = ["id", "herd", "name"]


class HerdFilter(filters.FilterSet):
    herd = IdFilter()


class GroupViewSet(mixins.ListModelMixin, ScopedViewSet):
    """A group is made by moving an animal to it."""

    queryset = Group.objects.all()
    serializer_class = GroupSerializer
    filterset_class = HerdFilter
