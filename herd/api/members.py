from typing import Any

from django.contrib.auth import password_validation
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from herd import access, accounts
from herd.api.access import ScopedKeyField, ScopedViewSet, caller, herd_to_change
from herd.api.animals import HerdFilter
from herd.models import Herd, Membership, Role, User


class RoleSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "herd", "username", "role"]
        read_only_fields = ["herd"]
        validators: list[Any] = []


class NewMemberSerializer(RoleSerializer):
    herd = ScopedKeyField(queryset=Herd.objects.all(), required=False)
    username = serializers.CharField(source="user.username", max_length=150, validators=[User.username_validator])
    password = serializers.CharField(
        write_only=True,
        required=False,
        trim_whitespace=False,
        validators=[password_validation.validate_password],
        help_text="Only for someone who has no account yet.",
    )

    class Meta(RoleSerializer.Meta):
        fields = [*RoleSerializer.Meta.fields, "password"]

    def create(self, validated_data: dict[str, Any]) -> Membership:
        herd = herd_to_change(self.context["request"], validated_data.get("herd"), Role.MANAGER)
        name, password = validated_data["user"]["username"], validated_data.get("password", "")
        return herd.memberships.get(user=accounts.add_member(herd, name, password, validated_data["role"]))


class MemberViewSet(
    mixins.ListModelMixin, mixins.CreateModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, ScopedViewSet
):
    """The members of the herds that you manage."""

    queryset = Membership.objects.select_related("user").order_by("id")
    filterset_class = HerdFilter
    http_method_names = ["get", "post", "patch", "delete", "head"]

    def get_queryset(self) -> QuerySet[Membership]:
        members = super().get_queryset()
        return members.filter(herd__in=access.managed_by(caller(self.request))) if self.request.user.pk else members

    def get_serializer_class(self) -> type[RoleSerializer]:
        return NewMemberSerializer if self.action == "create" else RoleSerializer

    def perform_destroy(self, membership: Membership) -> None:
        accounts.remove_member(membership)

    @extend_schema(request=None, responses=inline_serializer("NewPassword", {"password": serializers.CharField()}))
    @action(detail=True, methods=["post"], url_path="reset-password")
    def reset_password(self, request: Request, pk: str) -> Response:
        """Gives a new password to hand over, and signs the member out."""
        return Response({"password": accounts.reset_password(self.get_object().user, caller(request))})
