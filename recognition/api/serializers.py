"""The shapes of recognition's replies."""

from datetime import datetime
from typing import Any, cast

from django.db.models import Manager
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.reverse import reverse

from herd.api.conventions import validated
from herd.models import Herd, Trait
from recognition import results
from recognition.models import Decision, Job, Sighting


class CandidateSerializer(serializers.Serializer):
    animal = serializers.CharField(source="animal.tag", help_text="The present tag.")
    animal_id = serializers.UUIDField(source="animal.id")
    confidence = serializers.FloatField(help_text="The calibrated chance that this is that animal.")


class DecisionSerializer(serializers.ModelSerializer):
    sighting_id = serializers.UUIDField()
    animal = serializers.SerializerMethodField(help_text="Its tag at the time.")
    animal_id = serializers.UUIDField(allow_null=True)
    model_version = serializers.CharField(source="encoder.name")
    by = serializers.CharField(source="by.username", allow_null=True, help_text="Null for a worker or a command.")

    class Meta:
        model = Decision
        fields = [
            *("id", "sighting_id", "created_at", "kind", "status", "animal", "animal_id", "confidence", "reason"),
            *("model_version", "calibration", "by"),
        ]

    def get_animal(self, decision: Decision) -> str | None:
        return decision.tag or None


class SightingListSerializer(serializers.ListSerializer):
    def to_representation(self, data: Any) -> list[Any]:
        """Looks up a whole page's candidates in one query."""
        sightings = list(data.all() if isinstance(data, Manager) else data)
        known = cast(dict, self.context).setdefault("candidates", {})
        known.update(results.candidates_of([sighting for sighting in sightings if sighting not in known]))
        return super().to_representation(sightings)


class SightingSerializer(serializers.ModelSerializer):
    animal = serializers.CharField(source="animal.tag", allow_null=True, help_text="The present tag.")
    animal_id = serializers.UUIDField(allow_null=True)
    captured_at = serializers.DateTimeField(source="media.captured_at", allow_null=True)
    start = serializers.FloatField(allow_null=True, help_text="A passage's seconds in its video.")
    end = serializers.FloatField(allow_null=True)
    box = serializers.ListField(source="crop.corners", child=serializers.FloatField(), help_text="x0, y0, x1, y1")
    box_score = serializers.FloatField(source="crop.score")
    candidates = serializers.SerializerMethodField()
    crop_url = serializers.SerializerMethodField()
    photo_url = serializers.SerializerMethodField()

    class Meta:
        model = Sighting
        list_serializer_class = SightingListSerializer
        fields = [
            *("id", "herd", "trait", "seen_at", "captured_at", "status", "reason", "animal", "animal_id", "group"),
            *("box", "box_score", "start", "end", "candidates", "part_of", "sampled_as", "media", "crop_url"),
            "photo_url",
        ]

    @extend_schema_field(CandidateSerializer(many=True))
    def get_candidates(self, sighting: Sighting) -> Any:
        known = self.context.get("candidates") or results.candidates_of([sighting])
        return CandidateSerializer(known[sighting], many=True).data

    def get_crop_url(self, sighting: Sighting) -> str:
        return reverse("crop-picture", [sighting.crop.pk], request=self.context["request"])

    def get_photo_url(self, sighting: Sighting) -> str:
        return reverse("media-preview", [sighting.media_id], request=self.context["request"])


class SightingHistorySerializer(SightingSerializer):
    decisions = DecisionSerializer(many=True)

    class Meta(SightingSerializer.Meta):
        fields = [*SightingSerializer.Meta.fields, "decisions"]


class FileSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="item.id")
    path = serializers.CharField(source="item.path")
    state = serializers.ChoiceField(Job.State.choices)
    reason = serializers.CharField(allow_blank=True)
    already_here = serializers.BooleanField(source="item.already_here", help_text="The herd had this photo before.")
    sightings = SightingSerializer(many=True)


class IdentifiedCandidateSerializer(serializers.Serializer):
    animal = serializers.CharField()
    animal_id = serializers.UUIDField()
    confidence = serializers.FloatField()


class LineSerializer(serializers.Serializer):
    """The same as a line of `herdid identify --json`."""

    file = serializers.CharField()
    trait = serializers.ChoiceField(Trait.choices, allow_null=True)
    box = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    box_score = serializers.FloatField(allow_null=True)
    decision = serializers.ChoiceField(
        ["match", "unsure", "new", "nothing_found", "needs_box", "refused", "failed", "waiting"]
    )
    reason = serializers.CharField(allow_null=True, allow_blank=True)
    sighting_id = serializers.UUIDField(allow_null=True)
    animal = serializers.CharField(allow_null=True)
    animal_id = serializers.UUIDField(allow_null=True)
    group = serializers.UUIDField(allow_null=True)
    candidates = IdentifiedCandidateSerializer(many=True)
    start = serializers.FloatField(required=False, help_text="A passage's seconds in its video.")
    end = serializers.FloatField(required=False)


class IdentifiedSerializer(serializers.Serializer):
    batch = serializers.UUIDField()
    results = LineSerializer(many=True)


class AsOfSerializer(serializers.Serializer):
    as_of = serializers.CharField(
        required=False, help_text="As it was thought to be then: an ISO time, or a date for the end of that day."
    )

    @classmethod
    def moment(cls, request: Request, herd: Herd) -> datetime | None:
        if (given := validated(cls, request).get("as_of")) is None:
            return None
        text = f"{given}T23:59:59.999999" if len(given) == len("2026-03-03") else given
        return serializers.DateTimeField(default_timezone=herd.zone).run_validation(text)
