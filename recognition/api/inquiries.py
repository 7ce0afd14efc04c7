"""Identity checks, and what the search for mistakes found."""

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from herd import access
from herd.api.access import InHerdSerializer, ScopedViewSet, caller, herd_to_change
from herd.api.animals import HerdFilter
from herd.api.conventions import UploadField, validated
from herd.models import Role, Trait
from recognition import inquiries, uploads
from recognition.api.animals import animal_field
from recognition.models import IdentityCheck


class CheckSerializer(serializers.ModelSerializer):
    class Meta:
        model = IdentityCheck
        fields = [
            "id",
            "herd",
            "animal",
            "tag",
            "answer",
            "reason",
            "confidence",
            "sighting",
            "model_version",
            "created_at",
        ]

    def to_representation(self, instance: IdentityCheck) -> dict:
        return super().to_representation(inquiries.up_to_date(instance))


class NewCheckSerializer(serializers.Serializer):
    animal = animal_field()
    file = UploadField()
    trait = serializers.ChoiceField(Trait.choices, required=False, help_text="Default: its surest with photos.")
    cropped = serializers.BooleanField(default=False, help_text="The image is the trait itself.")


class CheckViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ScopedViewSet):
    """Is the animal in this photo really that one?"""

    queryset = IdentityCheck.objects.all()
    serializer_class = CheckSerializer
    filterset_class = HerdFilter
    parser_classes = [MultiPartParser]

    @extend_schema(request=NewCheckSerializer, responses={201: CheckSerializer})
    def create(self, request: Request) -> Response:
        """The photo is also identified like any other. If the answer is still `waiting` after 30 seconds, ask again."""
        given = validated(NewCheckSerializer, request)
        animal, file = given["animal"], given["file"]
        access.require(caller(request), animal.herd, Role.MANAGER)
        check = inquiries.start_check(
            animal, file.name, file.file, given.get("trait", ""), given["cropped"], caller(request)
        )
        uploads.wait_for(check.item)
        check.refresh_from_db()
        return Response(CheckSerializer(check).data, status.HTTP_201_CREATED)


class FindingSerializer(serializers.Serializer):
    is_duplicate = serializers.BooleanField(help_text="The two may be one animal. Otherwise photos may be misfiled.")
    animal = serializers.UUIDField(source="animal.pk")
    looks_like = serializers.UUIDField(source="looks_like.pk")
    sightings = serializers.ListField(source="sighting_ids", child=serializers.UUIDField())


class CheckUpSerializer(serializers.Serializer):
    is_running = serializers.BooleanField()
    findings = FindingSerializer(many=True)


class DismissSerializer(serializers.Serializer):
    animal, looks_like = animal_field(), animal_field()


class CheckUpView(APIView):
    @extend_schema(parameters=[InHerdSerializer], responses=CheckUpSerializer)
    def get(self, request: Request) -> Response:
        """Animals that may be registered twice, and photos that may be filed under the wrong one."""
        return self._state(request, Role.VIEWER)

    @extend_schema(request=InHerdSerializer, responses=CheckUpSerializer)
    def post(self, request: Request) -> Response:
        """Searches the galleries that have changed since the last time."""
        return self._state(request, Role.ANNOTATOR)

    def _state(self, request: Request, role: str) -> Response:
        herd = herd_to_change(request, validated(InHerdSerializer, request).get("herd"), role)
        if request.method == "POST":
            inquiries.start_check_up(herd.recognizers.all())
        state = {"is_running": inquiries.is_checking_up(herd), "findings": inquiries.findings(herd)}
        return Response(CheckUpSerializer(state).data)


class DismissView(APIView):
    @extend_schema(request=DismissSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Says that a finding is a false alarm."""
        given = validated(DismissSerializer, request)
        access.require(caller(request), given["animal"].herd, Role.ANNOTATOR)
        inquiries.dismiss(given["animal"], given["looks_like"])
        return Response(status=status.HTTP_204_NO_CONTENT)
