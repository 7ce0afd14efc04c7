from typing import Any
from uuid import UUID

import django_filters as filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from herd import access, limits
from herd.api.access import InHerdSerializer, ScopedKeyField, ScopedViewSet, caller, herd_to_change
from herd.api.conventions import IdFilter, MomentFilter, validated
from herd.models import BatchItem, Role, Trait
from herd.paging import SELDOM_COUNTED
from recognition import answers, comparing, results, review, tracks
from recognition.api.actions import ActionSerializer, PreviewableSerializer, acted
from recognition.api.animals import animal_field
from recognition.api.serializers import AsOfSerializer, DecisionSerializer, SightingHistorySerializer
from recognition.models import FOR_REVIEW, Decision, Sighting, Status


class SightingFilter(filters.FilterSet):
    herd = IdFilter()
    animal = filters.UUIDFilter()
    group = filters.UUIDFilter()
    media = filters.UUIDFilter()
    batch = filters.UUIDFilter(method="in_batch")
    trait = filters.ChoiceFilter(choices=Trait.choices)
    status = filters.MultipleChoiceFilter(choices=Status.choices, distinct=False)
    for_review = filters.BooleanFilter(method="waiting", help_text="Unsure, new, or a match drawn for a check.")
    seen_after = MomentFilter("seen_at", "gte")
    seen_before = MomentFilter("seen_at", "lt")

    def waiting(self, queryset: QuerySet[Sighting], _name: str, wanted: bool) -> QuerySet[Sighting]:
        return queryset.filter(FOR_REVIEW if wanted else ~FOR_REVIEW)

    def in_batch(self, queryset: QuerySet[Sighting], _name: str, batch: UUID) -> QuerySet[Sighting]:
        return queryset.filter(media__in=BatchItem.objects.filter(batch=batch).values("media"))


class CompareSerializer(serializers.Serializer):
    animal = animal_field()


class ComparisonSerializer(serializers.Serializer):
    crop = serializers.IntegerField(source="crop.pk")
    reference = serializers.IntegerField(source="reference.pk", help_text="A crop's id.")
    kind = serializers.CharField(help_text="`points`, `vein points` or `regions`.")
    radius = serializers.FloatField()
    pairs = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()), help_text="x and y in each crop, as fractions."
    )


class SplitPassageSerializer(PreviewableSerializer):
    at = serializers.FloatField(help_text="Seconds into the video.")


class JoinPassagesSerializer(PreviewableSerializer):
    sightings = ScopedKeyField(queryset=Sighting.objects.all(), pk_field=serializers.UUIDField(), many=True)


class SightingViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """One animal in one photo or one passage of a video, the latest first."""

    queryset = results.with_decisions(Sighting.objects.all())
    serializer_class = SightingHistorySerializer
    filterset_class = SightingFilter
    counted = SELDOM_COUNTED

    @extend_schema(parameters=[AsOfSerializer])
    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        sighting, context = self.get_object(), self.get_serializer_context()
        if as_of := AsOfSerializer.moment(request, sighting.herd):
            sighting = results.with_decisions(Sighting.objects.all(), as_of).get(pk=sighting.part_of_id or sighting.pk)
            if not sighting.decisions.all():
                raise NotFound("It had not been seen yet.")
            context = {**context, "candidates": results.turn_back([sighting])}
        return Response(SightingHistorySerializer(sighting, context=context).data)

    @extend_schema(parameters=[CompareSerializer], responses=ComparisonSerializer)
    @action(detail=True, filterset_class=None)
    def compare(self, request: Request, pk: str) -> Response:
        """An animal's most alike reference, and the places where the two agree."""
        sighting, animal = self.get_object(), validated(CompareSerializer, request)["animal"]
        return Response(ComparisonSerializer(comparing.compare(sighting, animal)).data)

    @extend_schema(request=SplitPassageSerializer, responses=ActionSerializer)
    @action(detail=True, methods=["post"], filterset_class=None)
    def split(self, request: Request, pk: str) -> Response:
        """Replaces a passage with two, which are matched anew."""
        sighting, given = self._to_change(), validated(SplitPassageSerializer, request)
        return acted(lambda: tracks.split(sighting, given["at"], caller(request)), given["preview"])

    @extend_schema(request=JoinPassagesSerializer, responses=ActionSerializer)
    @action(detail=True, methods=["post"], filterset_class=None)
    def join(self, request: Request, pk: str) -> Response:
        """Replaces this passage and `sightings`, of the same video, with one."""
        sighting, given = self._to_change(), validated(JoinPassagesSerializer, request)
        return acted(lambda: tracks.join([sighting, *given["sightings"]], caller(request)), given["preview"])

    def _to_change(self) -> Sighting:
        sighting = self.get_object()
        access.require(caller(self.request), sighting.herd, Role.ANNOTATOR)
        return sighting


class DecisionFilter(filters.FilterSet):
    herd = IdFilter("sighting__herd")
    sighting = filters.UUIDFilter()
    animal = filters.UUIDFilter()
    kind = filters.MultipleChoiceFilter(choices=Decision.Kind.choices, distinct=False)
    after = MomentFilter("created_at", "gte")


class DecideSerializer(serializers.Serializer):
    sighting = ScopedKeyField(queryset=Sighting.objects.all(), pk_field=serializers.UUIDField())
    action = serializers.ChoiceField(["confirm", "register", "discard"])
    animal = animal_field(required=False, help_text="To confirm.")
    tag = serializers.CharField(max_length=limits.TAG_LENGTH, required=False, help_text="To register.")
    name = serializers.CharField(max_length=100, allow_blank=True, default="", help_text="To register.")
    whole_group = serializers.BooleanField(default=False, help_text="Decide the rest of its proposal alike.")
    overrule = serializers.BooleanField(default=False, help_text="Replace a person's decision. Without it: 409.")
    last_decision = serializers.IntegerField(
        required=False, help_text="With `overrule`: the newest that you have seen. A person's later one gives 409."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        needed = {"confirm": "animal", "register": "tag"}.get(attrs["action"])
        if needed and needed not in attrs:
            raise serializers.ValidationError({needed: f"This is needed to {attrs['action']}."})
        return attrs


class AnsweredSerializer(DecisionSerializer):
    action = serializers.SerializerMethodField(help_text="Undo it by this id.")

    class Meta(DecisionSerializer.Meta):
        fields = [*DecisionSerializer.Meta.fields, "action"]

    def get_action(self, _: Decision) -> int:
        return self.context["action"].pk


class NamedSerializer(serializers.Serializer):
    sighting, animal = serializers.UUIDField(), serializers.UUIDField()


class ConfirmEachSerializer(InHerdSerializer):
    pairs = serializers.ListField(child=NamedSerializer(), min_length=1, max_length=500)


class DecisionViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """Who or what said which animal a sighting is, the earliest first. None is ever changed."""

    queryset = results.decisions_in_full()
    serializer_class = DecisionSerializer
    filterset_class = DecisionFilter
    counted = SELDOM_COUNTED
    herd_field = "sighting__herd"

    @extend_schema(request=DecideSerializer, responses={201: AnsweredSerializer})
    def create(self, request: Request) -> Response:
        """Confirms a sighting as an animal, registers it as a new one, or discards it."""
        given, user = validated(DecideSerializer, request), caller(request)
        sighting = given["sighting"]
        access.require(user, sighting.herd, Role.ANNOTATOR)
        sightings = list(review.proposal_of(sighting)) if given["whole_group"] else [sighting]
        said = {"confirm": ["animal"], "register": ["tag", "name"], "discard": []}[given["action"]]
        options: dict[str, Any] = {name: given.get(name) for name in [*said, "overrule", "last_decision"]}
        made = answers.answer(sightings, user, **options)
        decision = self.get_queryset().filter(pk__in=made.decisions, sighting=sighting.part_of_id or sighting.pk).last()
        return Response(AnsweredSerializer(decision, context={"action": made}).data, status.HTTP_201_CREATED)

    @extend_schema(request=ConfirmEachSerializer, responses=ActionSerializer)
    @action(detail=False, methods=["post"], url_path="confirm-each")
    def confirm_each(self, request: Request) -> Response:
        """Confirms many sightings, each as its own animal. Those that a person has decided are left as they are."""
        given = validated(ConfirmEachSerializer, request)
        herd = herd_to_change(request, given.get("herd"), Role.ANNOTATOR)
        names = {pair["sighting"]: pair["animal"] for pair in given["pairs"]}
        return acted(lambda: answers.confirm_each(herd, names, caller(request)))
