"""What people did, and undoing it."""

from collections.abc import Callable

import django_filters as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from herd.api.access import ScopedViewSet, caller
from herd.api.conventions import IdFilter
from recognition import actions
from recognition.models import Action


class ActionSerializer(serializers.ModelSerializer):
    id = serializers.IntegerField(allow_null=True, help_text="Null in a preview.")
    by = serializers.CharField(source="by.username", allow_null=True)
    can_be_undone = serializers.BooleanField()

    class Meta:
        model = Action
        fields = [
            "id",
            "herd",
            "kind",
            "summary",
            "effects",
            "animals",
            "by",
            "created_at",
            "undone_at",
            "can_be_undone",
        ]


class PreviewableSerializer(serializers.Serializer):
    preview = serializers.BooleanField(default=False, help_text="Only say what would happen.")


def acted(operation: Callable[[], Action], preview: bool = False) -> Response:
    return Response(ActionSerializer(actions.preview(operation) if preview else operation()).data)


class ActionFilter(filters.FilterSet):
    herd = IdFilter()
    kind = filters.ChoiceFilter(choices=Action.Kind.choices)


class ActionViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """Decisions, corrections, events and deletions as people made them, the latest first."""

    queryset = Action.objects.select_related("by")
    serializer_class = ActionSerializer
    filterset_class = ActionFilter

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Puts back what it changed. 409 if something later stands in the way."""
        actions.require_right_to_undo(self.get_object(), caller(request))
        return acted(lambda: actions.undo(self.get_object(), caller(request)))
