from typing import Any
from uuid import UUID

import django_filters as filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from herd import access, limits
from herd.api import animals
from herd.api.access import ScopedKeyField, ScopedViewSet, caller
from herd.api.conventions import IdFilter, validated
from herd.models import Animal, BatchItem, Role, Trait
from recognition import decisions, results, review
from recognition.api.serializers import DecisionSerializer, SightingHistorySerializer
from recognition.models import Decision, Sighting, Status


class SightingFilter(filters.FilterSet):
    herd = IdFilter()
    animal = filters.UUIDFilter()
    group = filters.UUIDFilter()
    batch = filters.UUIDFilter(method="in_batch")
    trait = filters.ChoiceFilter(choices=Trait.choices)
    status = filters.MultipleChoiceFilter(choices=Status.choices, distinct=False)
    seen_after = filters.IsoDateTimeFilter("seen_at", "gte")
    seen_before = filters.IsoDateTimeFilter("seen_at", "lt")

    def in_batch(self, queryset: QuerySet[Sighting], _name: str, batch: UUID) -> QuerySet[Sighting]:
        return queryset.filter(media__in=BatchItem.objects.filter(batch=batch).values("media"))


class SightingViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """One animal in one photo, the latest first."""

    queryset = results.with_decisions(Sighting.objects.all())
    serializer_class = SightingHistorySerializer
    filterset_class = SightingFilter


class DecisionFilter(filters.FilterSet):
    herd = IdFilter("sighting__herd")
    sighting = filters.UUIDFilter()
    animal = filters.UUIDFilter()
    kind = filters.MultipleChoiceFilter(choices=Decision.Kind.choices, distinct=False)
    after = filters.IsoDateTimeFilter("created_at", "gte")


class DecideSerializer(serializers.Serializer):
    sighting = ScopedKeyField(queryset=Sighting.objects.all(), pk_field=serializers.UUIDField())
    action = serializers.ChoiceField(["confirm", "register", "discard"])
    animal = ScopedKeyField(
        queryset=Animal.objects.all(), pk_field=serializers.UUIDField(), required=False, help_text="To confirm."
    )
    tag = serializers.CharField(max_length=limits.TAG_LENGTH, required=False, help_text="To register.")
    name = serializers.CharField(max_length=100, allow_blank=True, default="", help_text="To register.")
    whole_group = serializers.BooleanField(default=False, help_text="Decide the rest of its proposal alike.")
    overrule = serializers.BooleanField(default=False, help_text="Replace a person's decision. Without it: 409.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        needed = {"confirm": "animal", "register": "tag"}.get(attrs["action"])
        if needed and needed not in attrs:
            raise serializers.ValidationError({needed: f"This is needed to {attrs['action']}."})
        return attrs


class DecisionViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """Who or what said which animal a sighting is, the earliest first. None is ever changed."""

    queryset = results.decisions_in_full()
    serializer_class = DecisionSerializer
    filterset_class = DecisionFilter
    herd_field = "sighting__herd"

    @extend_schema(request=DecideSerializer, responses={201: DecisionSerializer})
    def create(self, request: Request) -> Response:
        """Confirms a sighting as an animal, registers it as a new one, or discards it."""
        given, user = validated(DecideSerializer, request), caller(request)
        sighting = given["sighting"]
        access.require(user, sighting.herd, Role.ANNOTATOR)
        sightings = list(review.proposal_of(sighting)) if given["whole_group"] else [sighting]
        if given["action"] == "confirm":
            made = decisions.confirm(sightings, given["animal"], user, given["overrule"])
        elif given["action"] == "register":
            made = decisions.register(sightings, given["tag"], given["name"], user, given["overrule"])
        else:
            made = decisions.discard(sightings, user, given["overrule"])
        decision = next(decision for decision in made if decision.sighting_id == (sighting.part_of_id or sighting.pk))
        return Response(DecisionSerializer(decision).data, status.HTTP_201_CREATED)


class AnimalViewSet(animals.AnimalViewSet):
    __doc__ = animals.AnimalViewSet.__doc__

    @extend_schema(responses=SightingHistorySerializer(many=True))
    @action(detail=True, filterset_class=None)
    def history(self, request: Request, pk: str) -> Response:
        """Every sighting that is or ever was named as this animal, the latest first, each with all its decisions."""
        page = self.paginate_queryset(results.history(self.get_object()))
        return self.get_paginated_response(
            SightingHistorySerializer(page, many=True, context={"request": request}).data
        )
