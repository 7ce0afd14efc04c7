"""Cameras, and the videos that they take."""

from bisect import bisect_left
from typing import Any

from django.db.backends.postgresql.psycopg_any import NumericRange
from django.http import Http404, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

from herd import access, cameras, limits
from herd.api.access import ScopedKeyField, ScopedViewSet, caller, herd_to_change
from herd.api.animals import HerdFilter
from herd.api.conventions import WhateverIsAccepted, validated
from herd.models import BOXED_CHOICES, Camera, Herd, Media, Role
from recognition import tracks, uploads

LONGEST_WINDOW = 120  # seconds


class CameraSerializer(serializers.ModelSerializer):
    herd = ScopedKeyField(queryset=Herd.objects.all(), required=False)
    region = serializers.ListField(
        child=serializers.FloatField(), min_length=4, max_length=4, required=False, help_text="x0, y0, x1, y1"
    )

    class Meta:
        model = Camera
        fields = ["id", "herd", "name", "region", "tracker", "blanks_background"]

    def create(self, validated_data: dict[str, Any]) -> Camera:
        herd = herd_to_change(self.context["request"], validated_data.pop("herd", None), Role.MANAGER)
        return cameras.save(Camera(herd=herd), **validated_data)

    def update(self, camera: Camera, validated_data: dict[str, Any]) -> Camera:
        access.require(caller(self.context["request"]), camera.herd, Role.MANAGER)
        if validated_data.pop("herd", camera.herd) != camera.herd:
            raise serializers.ValidationError({"herd": "A camera stays in its herd."})
        return cameras.save(camera, **validated_data)


class CameraViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.CreateModelMixin, mixins.UpdateModelMixin, ScopedViewSet
):
    """A batch that names one counts only the animals that are wholly in its region."""

    queryset = Camera.objects.all()
    serializer_class = CameraSerializer
    filterset_class = HerdFilter
    http_method_names = ["get", "post", "patch"]


class VideoSerializer(serializers.ModelSerializer):
    class Meta:
        model = Media
        fields = ["id", "herd", "width", "height", "duration", "captured_at", "created_at"]


class WindowSerializer(serializers.Serializer):
    start = serializers.FloatField(min_value=0, max_value=limits.VIDEO_HOURS * 3600, default=0, help_text="In seconds.")
    seconds = serializers.IntegerField(min_value=1, max_value=LONGEST_WINDOW, default=LONGEST_WINDOW)


class TrackSerializer(serializers.Serializer):
    sighting_id = serializers.UUIDField()
    trait, status = serializers.CharField(), serializers.CharField()
    animal = serializers.CharField(allow_null=True)
    points = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()), help_text="Seconds, x0, y0, x1, y1."
    )


class TeachSerializer(serializers.Serializer):
    trait = serializers.ChoiceField(BOXED_CHOICES)


class VideoViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """The latest first. A video's passages are `sightings/?media=`."""

    queryset = Media.objects.filter(duration__isnull=False).order_by("-created_at")
    serializer_class = VideoSerializer
    filterset_class = HerdFilter

    @extend_schema(responses={(200, "video/mp4"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=WhateverIsAccepted, filterset_class=None)
    def play(self, request: Request, pk: str) -> HttpResponseBase:
        """A small, upright H.264 copy. It takes Range requests."""
        if not (path := self.get_object().playable).exists():
            raise Http404("The video has not been run yet.")
        headers = [("Content-Type", "video/mp4"), ("Cache-Control", "private, no-cache"), ("Accept-Ranges", "bytes")]
        return WhiteNoiseMiddleware.serve(StaticFile(str(path), headers), request)

    @extend_schema(request=TeachSerializer, responses={202: None})
    @action(detail=True, methods=["post"], filterset_class=None)
    def teach(self, request: Request, pk: str) -> Response:
        """Sends varied frames to labeling, so that the detector learns this view."""
        access.require(caller(request), (video := self.get_object()).herd, Role.ANNOTATOR)
        uploads.ask_for_frames(video, validated(TeachSerializer, request)["trait"])
        return Response(status=status.HTTP_202_ACCEPTED)

    @extend_schema(parameters=[WindowSerializer], responses=TrackSerializer(many=True))
    @action(detail=True, filterset_class=None, pagination_class=None)
    def tracks(self, request: Request, pk: str) -> Response:
        """Where each animal is during a stretch of the video."""
        video, given = self.get_object(), validated(WindowSerializer, request)
        start, end = given["start"], given["start"] + given["seconds"]
        window = NumericRange(int(start * 1000), int(end * 1000))
        own = tracks.passages(video.herd).filter(media=video, span__overlap=window)
        found = []
        for sighting_id, trait, decided, animal, points in own.values_list(
            "pk", "trait", "status", "animal__tag", "track__points"
        ):
            inside = points[max(0, bisect_left(points, [start]) - 1) : bisect_left(points, [end]) + 1]
            named = {"sighting_id": sighting_id, "trait": trait, "status": decided, "animal": animal}
            found.append(named | {"points": [point[:5] for point in inside]})
        return Response(found)
