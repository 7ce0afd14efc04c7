from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from herd import access
from herd.api.access import ScopedViewSet, caller
from herd.models import Role
from recognition import reports, retrainings, spot_checks
from recognition.api.trainings import TraitFilter
from recognition.models import ModelVersion, Recognizer


class EncoderSerializer(serializers.ModelSerializer):
    recipe = serializers.CharField(source="spec.recipe")
    backbone = serializers.CharField(source="spec.backbone")
    is_live = serializers.BooleanField()
    summary = serializers.SerializerMethodField(help_text="Its test in plain words. Empty for a shipped one.")

    class Meta:
        model = ModelVersion
        fields = [
            *("id", "herd", "trait", "name", "recipe", "backbone", "is_shipped", "is_live", "is_pruned", "photos"),
            *("summary", "created_at"),
        ]

    def get_summary(self, encoder: ModelVersion) -> str:
        return reports.summary(encoder.report) if encoder.report else ""


class EncoderReportSerializer(EncoderSerializer):
    class Meta(EncoderSerializer.Meta):
        fields = [*EncoderSerializer.Meta.fields, "report"]


class EncoderViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """Every version of the models that tell a herd's animals apart, the latest first."""

    queryset = retrainings.encoders()
    filterset_class = TraitFilter

    def get_serializer_class(self) -> type[EncoderSerializer]:
        return EncoderSerializer if self.action == "list" else EncoderReportSerializer

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="make-live")
    def make_live(self, request: Request, pk: str) -> Response:
        """`is_live` turns true once a worker has made its vectors."""
        access.require(caller(request), self.get_object().herd, Role.MANAGER)
        retrainings.make_live(self.get_object())
        return self.retrieve(request)


class DueSerializer(serializers.Serializer):
    is_first = serializers.BooleanField(help_text="It has never been retrained.")
    animals = serializers.IntegerField(help_text="New since the last time.")
    photos = serializers.IntegerField(help_text="Confirmed since the last time.")


class RecognizerSerializer(serializers.ModelSerializer):
    retraining_due = serializers.SerializerMethodField()

    class Meta:
        model = Recognizer
        fields = [
            "id",
            "herd",
            "trait",
            "detector",
            "encoder",
            "next_encoder",
            "previous_encoder",
            "paused_reason",
            "retraining_due",
        ]

    @extend_schema_field(DueSerializer(allow_null=True))
    def get_retraining_due(self, recognizer: Recognizer) -> Any:
        due = retrainings.due(recognizer.herd, recognizer.trait)
        return due and DueSerializer(due).data


class RecognizerViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """Which models are live for each trait, and whether retraining is due."""

    queryset = Recognizer.objects.select_related("herd").order_by("id")
    serializer_class = RecognizerSerializer
    filterset_class = TraitFilter

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="roll-back")
    def roll_back(self, request: Request, pk: str) -> Response:
        """Makes `previous_encoder` the `next_encoder`."""
        recognizer = self.get_object()
        access.require(caller(request), recognizer.herd, Role.MANAGER)
        retrainings.roll_back(recognizer.herd, recognizer.trait)
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def resume(self, request: Request, pk: str) -> Response:
        """Lets automatic matching go on after it paused."""
        access.require(caller(request), self.get_object().herd, Role.MANAGER)
        spot_checks.resume(self.get_object())
        return self.retrieve(request)
