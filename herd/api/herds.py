from rest_framework import mixins, serializers

from herd import access
from herd.api.access import ScopedViewSet, caller
from herd.models import Herd, Role, Trait


class HerdSerializer(serializers.ModelSerializer):
    traits = serializers.ListField(child=serializers.ChoiceField(Trait.choices), min_length=1, required=False)

    class Meta:
        model = Herd
        fields = ["id", *Herd.SETTINGS, "is_drawn", "created_at"]
        read_only_fields = ["is_drawn"]

    def validate_name(self, name: str) -> str:
        if Herd.objects.filter(name__iexact=name).exclude(pk=getattr(self.instance, "pk", 0)).exists():
            raise serializers.ValidationError("Another herd has this name.")
        return name


class HerdViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.CreateModelMixin, mixins.UpdateModelMixin, ScopedViewSet
):
    """The herds that you are a member of. Only the installation's owner adds one."""

    queryset = Herd.objects.all()
    serializer_class = HerdSerializer
    herd_field = "pk"
    http_method_names = ["get", "post", "patch", "head"]

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        access.require_owner(caller(self.request))
        serializer.save()

    def perform_update(self, serializer: serializers.BaseSerializer) -> None:
        access.require(caller(self.request), self.get_object(), Role.MANAGER)
        serializer.save()
