import django_filters as filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from herd import access
from herd.api.access import ScopedViewSet, caller
from herd.api.conventions import IdFilter, validated
from herd.models import Event, Role
from recognition import lives
from recognition.api.actions import ActionSerializer, acted
from recognition.api.animals import animal_field


class EventSerializer(serializers.ModelSerializer):
    group = serializers.CharField(source="group.name", allow_null=True)
    by = serializers.CharField(source="by.username", allow_null=True)

    class Meta:
        model = Event
        fields = ["id", "animal", "kind", "date", "group", "weight_kg", "text", "by", "created_at"]


class NewEventSerializer(serializers.Serializer):
    animals = animal_field(many=True, allow_empty=False)
    kind = serializers.ChoiceField(Event.Kind.choices)
    date = serializers.DateField(required=False, help_text="Default: today.")
    group = serializers.CharField(allow_blank=True, default="", help_text="For a move. Empty is no group.")
    weight_kg = serializers.FloatField(required=False)
    text = serializers.CharField(allow_blank=True, default="")


class EventFilter(filters.FilterSet):
    herd = IdFilter("animal__herd")
    animal = filters.UUIDFilter()
    kind = filters.ChoiceFilter(choices=Event.Kind.choices)


def in_full() -> QuerySet[Event]:
    return Event.objects.filter(animal__deleted_at=None).select_related("group", "by")


class EventViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """Arrivals, departures, deaths, moves between groups, weights and notes, the earliest first."""

    queryset = in_full()
    serializer_class = EventSerializer
    filterset_class = EventFilter
    herd_field = "animal__herd"

    @extend_schema(request=NewEventSerializer, responses={200: ActionSerializer})
    def create(self, request: Request) -> Response:
        """Records it for all of the animals, or for none if one is refused."""
        given = validated(NewEventSerializer, request)
        chosen, group = given.pop("animals"), given.pop("group")
        access.require(caller(request), chosen[0].herd, Role.MANAGER)
        event = Event(**{"date": chosen[0].herd.day_of()} | given)
        return acted(lambda: lives.add_events(chosen, event, caller(request), group))

    @extend_schema(responses={200: ActionSerializer})
    def destroy(self, request: Request, pk: str) -> Response:
        event = self.get_object()
        access.require(caller(request), event.animal.herd, Role.MANAGER)
        return acted(lambda: lives.delete_event(event, caller(request)))
