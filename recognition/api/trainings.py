from typing import Any

import django_filters as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from herd import access
from herd.api.access import InHerdSerializer, ScopedViewSet, caller, herd_to_change
from herd.api.conventions import IdFilter, UploadField, validated
from herd.models import Role, Trait
from recognition import retrainings, trainings
from recognition.models import ModelVersion, Training
from recognition.vision import recipes
from recognition.vision.specs import DEFAULT_MINUTES, RECIPES


class ReportSerializer(serializers.Serializer):
    photos = serializers.IntegerField(help_text="How many it was tested on, before it had seen them.")
    boxes = serializers.IntegerField()
    precision = serializers.FloatField()
    recall = serializers.FloatField()
    ap50 = serializers.FloatField()
    ap75 = serializers.FloatField()
    ap50_95 = serializers.FloatField()


class DetectorSerializer(serializers.ModelSerializer):
    recipe = serializers.CharField(source="spec.recipe")
    report = ReportSerializer(allow_null=True)
    is_live = serializers.BooleanField()

    class Meta:
        model = ModelVersion
        fields = ["id", "herd", "trait", "name", "recipe", "is_shipped", "is_live", "photos", "report", "created_at"]


class TrainingSerializer(serializers.ModelSerializer):
    version = serializers.IntegerField(source="version_id", allow_null=True, help_text="The detector or encoder made.")
    seconds_left = serializers.IntegerField(allow_null=True)
    losses = serializers.ListField(child=serializers.ListField(child=serializers.FloatField()))

    class Meta:
        model = Training
        fields = [
            *("id", "herd", "trait", "kind", "recipe", "is_automatic", "state", "stage", "progress", "seconds_left"),
            *("losses", "message", "photos", "version", "went_live", "created_at"),
        ]


class StartSerializer(InHerdSerializer):
    trait = serializers.ChoiceField(Trait.choices)
    kind = serializers.ChoiceField(ModelVersion.Kind.choices, default=ModelVersion.Kind.DETECTOR)
    recipe = serializers.ChoiceField([*RECIPES, *recipes.NAMES], required=False, help_text="`quick` or `default`.")
    minutes = serializers.FloatField(default=DEFAULT_MINUTES, help_text="For an encoder, or YOLO.")
    backbone = serializers.CharField(required=False, help_text="For an encoder: a timm name.")
    weights = UploadField(required=False, help_text="A YOLO checkpoint to use in place of the hub's.")
    from_scratch = serializers.BooleanField(required=False, help_text="Start YOLO from random weights.")
    add_unlabeled = serializers.BooleanField(required=False, help_text="Also use the quick detector's boxes.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        is_encoder = attrs["kind"] == ModelVersion.Kind.ENCODER
        for name in ["weights", "from_scratch", "add_unlabeled"] if is_encoder else ["backbone"]:
            if attrs.pop(name, None):
                raise serializers.ValidationError({name: "This is for the other kind of training."})
        return attrs


class TraitFilter(filters.FilterSet):
    herd = IdFilter()
    trait = filters.ChoiceFilter(choices=Trait.choices)


class TrainingFilter(TraitFilter):
    kind = filters.ChoiceFilter(choices=ModelVersion.Kind.choices)


class TrainingViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """Trainings of detectors and encoders, the latest first."""

    queryset = Training.objects.all()
    serializer_class = TrainingSerializer
    filterset_class = TrainingFilter

    @extend_schema(request=StartSerializer, responses={201: TrainingSerializer})
    def create(self, request: Request) -> Response:
        """Trains a detector on the finished photos, or an encoder on the confirmed ones. It goes live if better."""
        given = validated(StartSerializer, request)
        herd = herd_to_change(request, given.pop("herd", None), Role.MANAGER)
        start: Any = retrainings.start if given.pop("kind") == ModelVersion.Kind.ENCODER else trainings.start
        return Response(TrainingSerializer(start(herd, by=caller(request), **given)).data, status.HTTP_201_CREATED)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        access.require(caller(request), self.get_object().herd, Role.MANAGER)
        trainings.cancel(self.get_object())
        return self.retrieve(request)


class DetectorViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """Every version of a herd's detectors, the latest first."""

    queryset = trainings.detectors()
    serializer_class = DetectorSerializer
    filterset_class = TraitFilter

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="make-live")
    def make_live(self, request: Request, pk: str) -> Response:
        access.require(caller(request), self.get_object().herd, Role.MANAGER)
        trainings.make_live(self.get_object())
        return self.retrieve(request)
