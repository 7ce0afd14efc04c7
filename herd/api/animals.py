from typing import Any

import django_filters as filters
from django.db.models import QuerySet
from rest_framework import mixins, serializers

from herd import access, animals
from herd.api.access import ScopedKeyField, ScopedViewSet, caller, herd_to_change
from herd.api.conventions import IdFilter
from herd.errors import Refused
from herd.models import Animal, FormerTag, Herd, Role


class FormerTagSerializer(serializers.ModelSerializer):
    class Meta:
        model = FormerTag
        fields = ["tag", "until"]


class AnimalSerializer(serializers.ModelSerializer):
    herd = ScopedKeyField(queryset=Herd.objects.all(), required=False)
    former_tags = FormerTagSerializer(many=True, read_only=True)

    class Meta:
        model = Animal
        fields = ["id", "herd", "tag", "name", "former_tags", "created_at"]

    def create(self, validated_data: dict[str, Any]) -> Animal:
        herd = herd_to_change(self.context["request"], validated_data.get("herd"), Role.ANNOTATOR)
        return animals.register(herd, validated_data["tag"], validated_data.get("name", ""))

    def update(self, instance: Animal, validated_data: dict[str, Any]) -> Animal:
        access.require(caller(self.context["request"]), instance.herd, Role.MANAGER)
        if validated_data.get("herd", instance.herd) != instance.herd:
            raise Refused("An animal can't change its herd.")
        tag, name = validated_data.get("tag", instance.tag), validated_data.get("name", instance.name)
        return animals.update(instance, tag, name)


class AnimalFilter(filters.FilterSet):
    herd = IdFilter()
    tag = filters.CharFilter(lookup_expr="iexact", help_text="The present tag, in any letter case.")
    search = filters.CharFilter(method="containing", help_text="Part of a name, or of a present or former tag.")

    def containing(self, queryset: QuerySet[Animal], _name: str, text: str) -> QuerySet[Animal]:
        return animals.search(queryset, text)


class AnimalViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.CreateModelMixin, mixins.UpdateModelMixin, ScopedViewSet
):
    """Animals keep their id for life. A changed tag stays on record."""

    queryset = Animal.objects.prefetch_related("former_tags")
    serializer_class = AnimalSerializer
    filterset_class = AnimalFilter
    http_method_names = ["get", "post", "patch", "head"]
