"""Photos and their boxes, for the editor and any other client."""

from typing import Any

import django_filters as filters
from django.db.models import Exists, OuterRef, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from annotation import editing, queue
from herd import access
from herd.api.access import InHerdSerializer, ScopedKeyField, ScopedViewSet, caller, herd_to_change
from herd.api.conventions import IdFilter, validated
from herd.models import BOXED_CHOICES, Animal, Batch, Media, Role
from herd.paging import SELDOM_COUNTED
from recognition import labels
from recognition.api.trainings import TrainingSerializer
from recognition.models import Labeling
from recognition.vision.boxes import Box
from recognition.vision.specs import MOST_BOXES


class BoxField(serializers.ListField):
    child = serializers.FloatField(min_value=0, max_value=1)

    def __init__(self, **options: Any) -> None:
        super().__init__(min_length=4, max_length=4, help_text="x0, y0, x1, y1 of the upright image.", **options)

    def run_validation(self, *args: Any, **kwargs: Any) -> Box:
        box = Box(*super().run_validation(*args, **kwargs))
        if not box.area > 1e-8:
            raise serializers.ValidationError("x1 and y1 must be greater than x0 and y0.")
        return box


class LabelSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="label.id")
    trait = serializers.ChoiceField(BOXED_CHOICES, source="label.labeling.trait")
    box = BoxField(source="label.corners")
    polygon = serializers.ListField(
        source="label.polygon", child=serializers.ListField(child=serializers.FloatField()), allow_null=True
    )
    score = serializers.FloatField(source="label.score")
    is_proposal = serializers.BooleanField(help_text="A detector's, and not yet checked.")
    animal = serializers.UUIDField(source="animal.id", allow_null=True, help_text="As a person named it.")
    tag = serializers.CharField(source="animal.tag", allow_null=True)
    link = serializers.UUIDField(source="label.link", allow_null=True)


class LabelingSerializer(serializers.ModelSerializer):
    finished_by = serializers.CharField(source="finished_by.username", allow_null=True)

    class Meta:
        model = Labeling
        fields = ["trait", "finished_at", "finished_by", "sent_back"]


class PhotoSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="media.id")
    herd = serializers.IntegerField(source="media.herd_id")
    width = serializers.IntegerField(source="media.width")
    height = serializers.IntegerField(source="media.height")
    preview_url = serializers.SerializerMethodField()
    large_url = serializers.SerializerMethodField()
    labelings = LabelingSerializer(many=True)
    boxes = LabelSerializer(many=True)

    def get_preview_url(self, photo: editing.Photo) -> str:
        return reverse("media-preview", [photo.media.pk], request=self.context["request"])

    def get_large_url(self, photo: editing.Photo) -> str:
        return reverse("media-large", [photo.media.pk], request=self.context["request"])


class ChangeSerializer(serializers.Serializer):
    id = serializers.UUIDField(help_text="Your own for a new box.")
    trait = serializers.ChoiceField(BOXED_CHOICES, required=False)
    box = BoxField(required=False)
    deleted = serializers.BooleanField(required=False)
    animal = ScopedKeyField(
        queryset=Animal.objects.all(), pk_field=serializers.UUIDField(), required=False, allow_null=True
    )
    link = serializers.UUIDField(required=False, allow_null=True, help_text="The same for boxes on one animal.")


class SaveSerializer(serializers.Serializer):
    changes = ChangeSerializer(many=True, max_length=6 * MOST_BOXES, default=list)  # type: ignore[call-arg]
    finish = serializers.ChoiceField(BOXED_CHOICES, required=False, help_text="Its boxes are right and complete.")
    complete = serializers.BooleanField(default=False, help_text="With `finish`: delete proposals not in `changes`.")


class ClaimSerializer(InHerdSerializer):
    trait = serializers.ChoiceField(BOXED_CHOICES)
    count = serializers.IntegerField(min_value=0, max_value=48, default=1)
    batch = ScopedKeyField(queryset=Batch.objects.all(), pk_field=serializers.UUIDField(), required=False)
    besides = serializers.ListField(child=serializers.UUIDField(), max_length=5000, default=list)
    surest = serializers.BooleanField(default=False, help_text="The best proposals, not the most useful photos.")


class ProgressSerializer(serializers.Serializer):
    finished = serializers.IntegerField()
    open = serializers.IntegerField()
    until_training = serializers.IntegerField(help_text="Photos to finish before a detector trains by itself.")
    has_detector = serializers.BooleanField()
    has_plateaued = serializers.BooleanField(help_text="More labels have stopped helping.")
    training = TrainingSerializer(allow_null=True)


class ClaimedSerializer(serializers.Serializer):
    photos = PhotoSerializer(many=True)
    progress = ProgressSerializer()


class SendBackSerializer(serializers.Serializer):
    trait = serializers.ChoiceField(BOXED_CHOICES)
    note = serializers.CharField(max_length=500, allow_blank=True, default="")


class PhotoFilter(filters.FilterSet):
    herd = IdFilter()
    finished = filters.ChoiceFilter(choices=BOXED_CHOICES, method="in_state", help_text="Finished for this trait.")
    open = filters.ChoiceFilter(choices=BOXED_CHOICES, method="in_state", help_text="In this trait's queue.")

    def in_state(self, queryset: QuerySet[Media], state: str, trait: str) -> QuerySet[Media]:
        labelings = Labeling.objects.filter(media=OuterRef("pk"), trait=trait, finished_at__isnull=state == "open")
        return queryset.filter(Exists(labelings))


class PhotoViewSet(ScopedViewSet):
    """Photos with their boxes. Changing one claims it for ten minutes; while another has it, the answer is 409."""

    queryset = Media.objects.filter(duration=None).order_by("-created_at")
    counted = SELDOM_COUNTED
    serializer_class = PhotoSerializer
    filterset_class = PhotoFilter

    def list(self, request: Request) -> Response:
        page = self.paginate_queryset(self.filter_queryset(self.get_queryset())) or []
        return self.get_paginated_response(self.get_serializer(editing.photos(page), many=True).data)

    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(self.get_serializer(editing.photos([self.get_object()])[0]).data)

    @extend_schema(request=SaveSerializer)
    @action(detail=True, methods=["post"])
    def boxes(self, request: Request, pk: str) -> Response:
        """Changes boxes, all or none. What a change leaves out stays as it is, and sending it twice is harmless."""
        media = self._to_change(Role.ANNOTATOR)
        given = validated(SaveSerializer, request)
        editing.save(media, caller(request), given["changes"], given.get("finish"), given["complete"])
        return self.retrieve(request, pk)

    @extend_schema(request=SendBackSerializer)
    @action(detail=True, methods=["post"], url_path="send-back")
    def send_back(self, request: Request, pk: str) -> Response:
        """Puts a finished photo at the front of the queue."""
        labels.send_back(self._to_change(Role.MANAGER), **validated(SendBackSerializer, request))
        return self.retrieve(request, pk)

    @extend_schema(request=ClaimSerializer, responses=ClaimedSerializer)
    @action(detail=False, methods=["post"])
    def claim(self, request: Request) -> Response:
        """The next photos to label, kept from other annotators for ten minutes."""
        given, user = validated(ClaimSerializer, request), caller(request)
        herd, trait = herd_to_change(request, given.get("herd"), Role.ANNOTATOR), given["trait"]
        if given["surest"]:
            media = queue.claim_surest(herd, trait, user, given["count"], given["besides"])
        else:
            media = queue.claim_next(herd, trait, user, given["count"], given.get("batch"), given["besides"])
        reply = {"photos": editing.photos(media), "progress": queue.progress(herd, trait)}
        return Response(ClaimedSerializer(reply, context={"request": request}).data)

    def _to_change(self, role: str) -> Media:
        media = self.get_object()
        access.require(caller(self.request), media.herd, role)
        return media
