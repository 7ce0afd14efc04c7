"""An animal's history, and the corrections that move its sightings."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from herd import access, limits
from herd.api import animals
from herd.api.access import ScopedKeyField, caller
from herd.api.conventions import validated
from herd.models import Animal, Herd, Role
from recognition import corrections, lives, results
from recognition.api.actions import ActionSerializer, PreviewableSerializer, acted
from recognition.api.serializers import AsOfSerializer, SightingHistorySerializer
from recognition.models import Sighting


def animal_field(**options: Any) -> ScopedKeyField:
    return ScopedKeyField(queryset=Animal.objects.all(), pk_field=serializers.UUIDField(), **options)


class MergeSerializer(PreviewableSerializer):
    into = animal_field()


class ReassignSerializer(PreviewableSerializer):
    sightings = ScopedKeyField(queryset=Sighting.objects.all(), pk_field=serializers.UUIDField(), many=True)


class SplitSerializer(ReassignSerializer):
    tag = serializers.CharField(max_length=limits.TAG_LENGTH, help_text="Of the new animal.")


class TransferSerializer(serializers.Serializer):
    animals = animal_field(many=True)
    to = ScopedKeyField(queryset=Herd.objects.all(), help_text="You must manage both herds.")


class AnimalViewSet(animals.AnimalViewSet):
    __doc__ = animals.AnimalViewSet.__doc__

    @extend_schema(parameters=[AsOfSerializer], responses=SightingHistorySerializer(many=True))
    @action(detail=True, filterset_class=None)
    def history(self, request: Request, pk: str) -> Response:
        """Every sighting that is or ever was named as this animal, the latest first, each with all its decisions."""
        animal = self.get_object()
        as_of = AsOfSerializer.moment(request, animal.herd)
        page = self.paginate_queryset(results.history(animal, as_of)) or []
        context = {"request": request, "candidates": results.turn_back(page) if as_of else {}}
        return self.get_paginated_response(SightingHistorySerializer(page, many=True, context=context).data)

    @extend_schema(request=MergeSerializer, responses=ActionSerializer)
    @action(detail=True, methods=["post"])
    def merge(self, request: Request, pk: str) -> Response:
        """This animal becomes part of another."""
        animal, given = self._to_change(Role.MANAGER), validated(MergeSerializer, request)
        return acted(lambda: corrections.merge(animal, given["into"], caller(request)), given["preview"])

    @extend_schema(request=SplitSerializer, responses=ActionSerializer)
    @action(detail=True, methods=["post"])
    def split(self, request: Request, pk: str) -> Response:
        """Some of its sightings become a new animal, which is the last of the reply's `animals`."""
        animal, given = self._to_change(Role.ANNOTATOR), validated(SplitSerializer, request)
        return acted(
            lambda: corrections.split(animal, given["sightings"], given["tag"], caller(request)), given["preview"]
        )

    @extend_schema(request=ReassignSerializer, responses=ActionSerializer)
    @action(detail=True, methods=["post"])
    def reassign(self, request: Request, pk: str) -> Response:
        """Confirms sightings as this animal, whatever they were before."""
        animal, given = self._to_change(Role.ANNOTATOR), validated(ReassignSerializer, request)
        return acted(lambda: corrections.reassign(given["sightings"], animal, caller(request)), given["preview"])

    @extend_schema(responses={200: ActionSerializer})
    def destroy(self, request: Request, pk: str) -> Response:
        """Also discards its sightings. Undo the action to bring both back."""
        animal = self._to_change(Role.MANAGER)
        return acted(lambda: corrections.delete(animal, caller(request)))

    @extend_schema(request=TransferSerializer, responses={204: None})
    @action(detail=False, methods=["post"])
    def transfer(self, request: Request) -> Response:
        """Moves animals to another herd, with their ids, records and sightings."""
        given = validated(TransferSerializer, request)
        for herd in {given["to"], *(animal.herd for animal in given["animals"])}:
            access.require(caller(request), herd, Role.MANAGER)
        lives.transfer(given["animals"], given["to"], caller(request))
        return Response(status=status.HTTP_204_NO_CONTENT)

    def _to_change(self, role: str) -> Animal:
        animal = self.get_object()
        access.require(caller(self.request), animal.herd, role)
        return animal
