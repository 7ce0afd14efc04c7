"""Animals and their records. Dates are on the farm's calendar, so no time zone can shift them."""

import uuid
from typing import ClassVar, Self, TypeVar

from django.db import models
from django.db.models import Q
from django.db.models.functions import Upper

from herd import limits, tags
from herd.models.herds import Herd, User

Record = TypeVar("Record", bound=models.Model)


class Undeleted(models.Manager[Record]):
    def get_queryset(self) -> models.QuerySet[Record]:
        return super().get_queryset().filter(deleted_at=None)


class Group(models.Model):
    herd = models.ForeignKey(Herd, models.CASCADE, related_name="groups")
    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["name", "id"]
        constraints = [models.UniqueConstraint("herd", Upper("name"), name="one_group_per_name")]

    def __str__(self) -> str:
        return self.name


class Animal(models.Model):
    """Its tags, group and status are the present ones. `tags` and `events` say how they came about."""

    class Sex(models.TextChoices):
        FEMALE = "female"
        MALE = "male"
        CASTRATED = "castrated", "Castrated male"

    class Status(models.TextChoices):
        PRESENT = "present"
        DEPARTED = "departed"
        DEAD = "dead"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    herd = models.ForeignKey(Herd, models.CASCADE, related_name="animals")
    tag = models.CharField(max_length=limits.TAG_LENGTH, help_text="The tag it wears now.")
    eid = models.CharField("Electronic id", max_length=15, blank=True)
    official_id = models.CharField(max_length=limits.TAG_LENGTH, blank=True)
    name = models.CharField(max_length=100, blank=True)
    breed = models.CharField(max_length=100, blank=True)
    sex = models.CharField(max_length=10, choices=Sex, blank=True)
    birth_date = models.DateField(null=True, blank=True)
    dam = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    sire = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    dam_given = models.CharField(max_length=limits.TAG_LENGTH, blank=True, help_text="Stands if she has no record.")
    sire_given = models.CharField(max_length=limits.TAG_LENGTH, blank=True, help_text="Stands if he has no record.")
    notes = models.TextField(blank=True)
    group = models.ForeignKey(Group, models.PROTECT, null=True, related_name="animals")
    status = models.CharField(max_length=10, choices=Status, default=Status.PRESENT)
    left_on = models.DateField(null=True, help_text="Its last day on the farm, if it is gone.")
    is_automatic = models.BooleanField(default=False, help_text="HerdID registered it without asking.")
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    changed_at = models.DateTimeField(auto_now=True)
    deleted_at = models.DateTimeField(null=True, help_text="Also set by a merge.")

    objects: ClassVar[Undeleted[Self]] = Undeleted()
    with_deleted = models.Manager()

    class Meta:
        ordering = ["tag", "id"]
        constraints = [
            models.UniqueConstraint(
                "herd",
                Upper(field),
                condition=Q(status="present", deleted_at=None) & ~Q(**{field: ""}),
                name=f"one_present_animal_per_{field}",
            )
            for field in ("tag", "eid", "official_id")
        ]
        indexes = [models.Index(fields=["herd", "tag"])]

    def __str__(self) -> str:
        return self.tag

    @property
    def dam_tag(self) -> str:
        return self.dam.tag if self.dam else self.dam_given

    @property
    def sire_tag(self) -> str:
        return self.sire.tag if self.sire else self.sire_given

    @property
    def survivor(self) -> "Animal":
        """Itself, or the animal that it was merged into."""
        return self.merged_into.survivor if self.merged_into else self


class Tag(models.Model):
    """Worn from `since` up to the day before `until`. Farms use a tag again on another animal."""

    class Kind(models.TextChoices):
        VISUAL = "visual"
        ELECTRONIC = "electronic"
        OFFICIAL = "official"

    FIELDS = {"tag": Kind.VISUAL, "eid": Kind.ELECTRONIC, "official_id": Kind.OFFICIAL}  # of Animal

    animal = models.ForeignKey(Animal, models.CASCADE, related_name="tags")
    kind = models.CharField(max_length=10, choices=Kind)
    value = models.CharField(max_length=limits.TAG_LENGTH)
    since = models.DateField(null=True, help_text="Null if it is not known.")
    until = models.DateField(null=True, help_text="Null if it was never replaced.")

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(Upper("value"), name="tags_by_value")]

    @classmethod
    def spelled(cls, *typed: str) -> models.QuerySet["Tag"]:
        """Of any kind, in any letter case or reader's spelling."""
        values = {each for text in typed for each in tags.spellings(text)}
        return cls.objects.alias(upper=Upper("value")).filter(upper__in=values)


class Event(models.Model):
    class Kind(models.TextChoices):
        ARRIVAL = "arrival"
        DEPARTURE = "departure"
        DEATH = "death"
        MOVE = "move", "Move to a group"
        WEIGHT = "weight"
        NOTE = "note"

    LEAVING = [Kind.DEPARTURE, Kind.DEATH]

    herd = models.ForeignKey(Herd, models.CASCADE, related_name="events", help_text="Where it happened.")
    animal = models.ForeignKey(Animal, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=10, choices=Kind)
    date = models.DateField()
    group = models.ForeignKey(Group, models.PROTECT, null=True, related_name="+")
    weight_kg = models.FloatField(null=True)
    text = models.TextField(blank=True)
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True)

    objects: ClassVar[Undeleted[Self]] = Undeleted()
    with_deleted = models.Manager()

    class Meta:
        ordering = ["date", "id"]
        indexes = [models.Index(fields=["herd", "kind", "date"]), models.Index(fields=["herd", "date", "id"])]
