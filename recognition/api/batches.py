from functools import partial
from typing import IO, Any

import django_filters as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from herd import access, batches, pieces
from herd.api.access import InHerdSerializer, ScopedKeyField, ScopedViewSet, caller, herd_to_change
from herd.api.conventions import IdFilter, UploadField, validated
from herd.models import Batch, BatchItem, Camera, Herd, Role, Trait
from recognition import lives, results, uploads
from recognition.api.animals import animal_field
from recognition.api.serializers import FileSerializer, IdentifiedSerializer

KEY = OpenApiParameter("Idempotency-Key", location="header", description="A repeat with this key makes nothing new.")


class BatchSerializer(serializers.ModelSerializer):
    herd = ScopedKeyField(queryset=Herd.objects.all(), required=False)
    camera = ScopedKeyField(queryset=Camera.objects.all(), required=False, allow_null=True)
    traits = serializers.ListField(
        child=serializers.ChoiceField(Trait.choices), required=False, help_text="Default: all that the herd uses."
    )

    class Meta:
        model = Batch
        fields = ["id", "herd", "purpose", "name", "place", "camera", "traits", "cropped", "file_count", "created_at"]
        read_only_fields = ["file_count"]

    def validate_purpose(self, purpose: str) -> str:
        if purpose == Batch.Purpose.LABEL:
            raise serializers.ValidationError("Such batches are made by importing a dataset.")
        return purpose

    def create(self, validated_data: dict[str, Any]) -> Batch:
        request = self.context["request"]
        herd = herd_to_change(request, validated_data.pop("herd", None), Role.MANAGER)
        return uploads.start_batch(herd, by=caller(request), key=request.headers.get(KEY.name, ""), **validated_data)


class BatchProgressSerializer(BatchSerializer):
    progress = serializers.SerializerMethodField(help_text="Counts of files. It is done when `waiting` is 0.")

    class Meta(BatchSerializer.Meta):
        fields = [*BatchSerializer.Meta.fields, "progress"]

    def get_progress(self, batch: Batch) -> dict[str, int]:
        return results.progress(batch)


class UploadSerializer(serializers.Serializer):
    file = UploadField()
    path = serializers.CharField(required=False, allow_blank=True, help_text="Default: the file's name.")
    tag = serializers.CharField(
        required=False, allow_blank=True, help_text="When enrolling. Default: the first folder of `path`."
    )
    animal = animal_field(required=False, help_text="When enrolling, in place of `tag`.")


class PieceSerializer(UploadSerializer):
    path = serializers.CharField()
    size = serializers.IntegerField(min_value=1, help_text="Of the whole file, in bytes.")
    offset = serializers.IntegerField(min_value=0, help_text="Where this piece begins.")
    key = serializers.CharField(help_text="Differs between files of one path and size: a hash, or the time of change.")


class ReceivedSerializer(serializers.Serializer):
    received = serializers.IntegerField(help_text="Bytes. Send the next piece from here.")
    file = FileSerializer(allow_null=True, help_text="Once it is complete.")


class CorrectionSerializer(serializers.Serializer):
    place = serializers.CharField(max_length=100, required=False, allow_blank=True)
    first_taken_at = serializers.DateTimeField(required=False, help_text="The others keep their distance from it.")


class RunSerializer(serializers.Serializer):
    trait = serializers.ChoiceField(Trait.choices)
    cropped = serializers.BooleanField(required=False, allow_null=True, help_text="Default: as the batch was made.")


class IdentifySerializer(InHerdSerializer):
    file = UploadField()
    trait = serializers.ChoiceField(Trait.choices, required=False, help_text="Default: all that the herd uses.")
    cropped = serializers.BooleanField(default=False, help_text="The image is the trait itself.")


class BatchFilter(filters.FilterSet):
    herd = IdFilter()
    purpose = filters.ChoiceFilter(choices=Batch.Purpose.choices)


@extend_schema_view(create=extend_schema(parameters=[KEY]))
class BatchViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.CreateModelMixin, ScopedViewSet):
    """Make a batch, then send it one file per request. Work starts with the first file."""

    queryset = Batch.objects.select_related("herd")
    filterset_class = BatchFilter

    def get_serializer_class(self) -> type[BatchSerializer]:
        return BatchSerializer if self.action in ("list", "create") else BatchProgressSerializer

    @extend_schema(responses=FileSerializer(many=True))
    @action(detail=True, filterset_class=None, parser_classes=[MultiPartParser])
    def files(self, request: Request, pk: str) -> Response:
        """Each file's state and sightings."""
        found = results.file_results(self.paginate_queryset(self.get_object().items.all()) or [])
        candidates = results.candidates_of([sighting for result in found for sighting in result.sightings])
        context = {"request": request, "candidates": candidates}
        return self.get_paginated_response(FileSerializer(found, many=True, context=context).data)

    @extend_schema(request=UploadSerializer, responses={201: FileSerializer, 204: None})
    @files.mapping.post
    def upload(self, request: Request, pk: str) -> Response:
        """Adds a file; repeating it is harmless. A bad file is recorded as `refused`. System files give 204."""
        batch, given = self._batch_to_change(), validated(UploadSerializer, request)
        path = given.get("path") or given["file"].name
        if batches.is_clutter(path):
            return Response(status=status.HTTP_204_NO_CONTENT)
        (result,) = results.file_results([self._store(batch, path, given, given["file"].file)])
        return Response(FileSerializer(result, context={"request": request}).data, status.HTTP_201_CREATED)

    @extend_schema(request=PieceSerializer, responses=ReceivedSerializer)
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def pieces(self, request: Request, pk: str) -> Response:
        """Adds a large file piece by piece. An empty piece asks how much is here."""
        batch, given = self._batch_to_change(), validated(PieceSerializer, request)
        name, store = f"{given['key']} {given['path']}", partial(self._store, batch, given["path"], given)
        added = pieces.add(batch, caller(request), name, given["size"], given["offset"], given["file"].file, store)
        reply: dict[str, Any] = {"received": added, "file": None}
        if isinstance(added, BatchItem):
            reply = {"received": given["size"], "file": results.file_results([added])[0]}
        return Response(ReceivedSerializer(reply, context={"request": request}).data)

    @extend_schema(request=RunSerializer)
    @action(detail=True, methods=["post"])
    def run(self, request: Request, pk: str) -> Response:
        """Runs the stored files under a trait. Files with sightings of that trait keep them."""
        batch, given = self._batch_to_change(), validated(RunSerializer, request)
        uploads.run_again(batch, given["trait"], batch.cropped if given.get("cropped") is None else given["cropped"])
        return self.retrieve(request)

    @extend_schema(request=CorrectionSerializer)
    @action(detail=True, methods=["post"])
    def correct(self, request: Request, pk: str) -> Response:
        """Sets where the photos were taken, or when, for a camera whose clock was wrong."""
        lives.correct_batch(self._batch_to_change(), **validated(CorrectionSerializer, request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Tries the failed files again."""
        uploads.retry_failed(self._batch_to_change())
        return self.retrieve(request)

    def _store(self, batch: Batch, path: str, given: dict[str, Any], file: IO[bytes]) -> BatchItem:
        if "animal" in given and given["animal"].herd_id != batch.herd_id:
            raise serializers.ValidationError({"animal": "That animal is in another herd."})
        return uploads.upload(batch, path, file, given.get("animal") or given.get("tag", ""))

    def _batch_to_change(self) -> Batch:
        batch = self.get_object()
        access.require(caller(self.request), batch.herd, Role.MANAGER)
        return batch


class IdentifyView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=IdentifySerializer, parameters=[KEY], responses={200: IdentifiedSerializer, 202: IdentifiedSerializer}
    )
    def post(self, request: Request) -> Response:
        """Identifies one photo and records its sightings. After 30 seconds it answers 202: ask the batch later."""
        given = validated(IdentifySerializer, request)
        herd = herd_to_change(request, given.get("herd"), Role.MANAGER)
        file, traits = given["file"], [given["trait"]] if "trait" in given else []
        key = request.headers.get(KEY.name, "")
        item = uploads.send_ahead(herd, file.name, file.file, traits, given["cropped"], caller(request), key)
        is_done = uploads.wait_for(item)
        reply = {"batch": item.batch_id, "results": results.lines(results.file_results([item]))}
        return Response(reply, status.HTTP_200_OK if is_done else status.HTTP_202_ACCEPTED)
