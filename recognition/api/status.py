"""How the installation is doing, for its owner."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from herd import access
from herd.api.access import caller
from herd.api.conventions import validated
from recognition.models import Upkeep
from recognition.upkeep import schedule, status


class UpkeepSerializer(serializers.ModelSerializer):
    class Meta:
        model = Upkeep
        read_only_fields = ["backed_up_at", "backed_up_to", "problem"]
        fields = [*Upkeep.SETTINGS, *read_only_fields]


class StatusSerializer(serializers.Serializer):
    workers = serializers.ListField(child=serializers.CharField())
    waiting, failed = (serializers.IntegerField(help_text="Files.") for _ in range(2))
    trainings, free_bytes, total_bytes = (serializers.IntegerField() for _ in range(3))
    is_stalled, is_short_of_room = (serializers.BooleanField() for _ in range(2))
    upkeep = UpkeepSerializer()


class StatusView(APIView):
    @extend_schema(responses=StatusSerializer)
    def get(self, request: Request) -> Response:
        """The workers, the queue, the disk and the last backup."""
        access.require_owner(caller(request))
        return Response(StatusSerializer(status.now()).data)

    @extend_schema(request=UpkeepSerializer, responses=StatusSerializer)
    def patch(self, request: Request) -> Response:
        """Schedules backups, and says how long video is kept."""
        access.require_owner(caller(request))
        schedule.change(**validated(UpkeepSerializer, request))
        return self.get(request)
