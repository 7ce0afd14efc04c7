"""Forms about animals and their records."""

from typing import Any, cast

from django import forms
from django.db.models import QuerySet

from frontend.forms import IdsField
from herd import limits
from herd.models import Animal, Batch, Event, Group, Herd, Trait


class DayField(forms.DateField):
    """The browser shows it in the visitor's own way, and sends it in ISO's."""

    def __init__(self, required: bool = False, **options: Any) -> None:
        widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
        super().__init__(required=required, input_formats=["%Y-%m-%d"], widget=widget, **options)


def _tag_field(label: str, **options: Any) -> forms.CharField:
    return forms.CharField(max_length=limits.TAG_LENGTH, required=False, label=label, **options)


def _group_field(**options: Any) -> forms.CharField:
    return forms.CharField(max_length=100, required=False, widget=forms.TextInput({"list": "groups"}), **options)


class AnimalForm(forms.Form):
    tag = forms.CharField(max_length=limits.TAG_LENGTH)
    eid = _tag_field("Electronic id")
    official_id = _tag_field("Official id")
    name = forms.CharField(max_length=100, required=False)
    breed = forms.CharField(max_length=100, required=False)
    sex = forms.ChoiceField(choices=[("", "Not recorded"), *Animal.Sex.choices], required=False)
    birth_date = DayField()
    dam_tag = _tag_field("Dam's tag")
    sire_tag = _tag_field("Sire's tag")
    group = _group_field(help_text="A new name makes a group.")
    notes = forms.CharField(max_length=limits.NOTE_LENGTH, required=False, widget=forms.Textarea({"rows": 3}))


class AnimalChangeForm(AnimalForm):
    tagged_on = DayField(label="If a tag is new: put in on", help_text="Default: today. The old one stays on record.")
    corrects_tags = forms.BooleanField(required=False, label="The old tag was only mistyped")
    field_order = ["tag", "eid", "official_id", "tagged_on", "corrects_tags"]


class ChosenForm(forms.Form):
    animal = IdsField(error_messages={"required": "Choose at least one animal."})


class EventForm(ChosenForm):
    kind = forms.ChoiceField(choices=Event.Kind.choices, label="What happened")
    date = DayField(required=True)
    group = _group_field(label="New group")
    weight_kg = forms.FloatField(required=False, label="Weight in kg")
    text = forms.CharField(max_length=limits.NOTE_LENGTH, required=False, label="Note")


class TransferForm(ChosenForm):
    to = forms.ModelChoiceField(Herd.objects.none(), label="Herd", help_text="They keep their records and photos.")

    def __init__(self, *args: Any, herds: QuerySet[Herd], **options: Any) -> None:
        super().__init__(*args, **options)
        cast(forms.ModelChoiceField, self.fields["to"]).queryset = herds


class OtherAnimalForm(forms.Form):
    tag = forms.CharField(max_length=limits.TAG_LENGTH, label="Tag of the animal to keep")


class PhotosForm(forms.Form):
    sighting = IdsField(error_messages={"required": "Tick at least one photo."})
    tag = forms.CharField(max_length=limits.TAG_LENGTH, error_messages={"required": "Type a tag."})


class VerifyForm(forms.Form):
    photo = forms.FileField(widget=forms.FileInput({"accept": "image/*,.heic,.heif"}))
    trait = forms.ChoiceField(
        choices=[("", "The surest that it has photos of"), *Trait.choices], required=False, label="Look at"
    )
    cropped = forms.BooleanField(required=False, label="The photo is cropped to it")


class AsOfForm(forms.Form):
    as_of = DayField(label="As HerdID had it on")


class RollCallForm(forms.Form):
    batch = forms.ModelChoiceField(
        Batch.objects.none(), required=False, empty_label="All, on these days", label="Photos"
    )
    first = DayField(label="From")
    last = DayField(label="To")
    group = forms.ModelChoiceField(Group.objects.none(), required=False, empty_label="The whole herd")

    def __init__(self, *args: Any, herd: Herd) -> None:
        super().__init__(*args)
        batch, group = (cast(forms.ModelChoiceField, self.fields[name]) for name in ("batch", "group"))
        batch.queryset, group.queryset = herd.batches.all(), herd.groups.all()
        asked = self.is_valid() and self.cleaned_data["batch"]
        offered = dict.fromkeys([*([asked] if asked else []), *herd.batches.uploaded()[:30]])
        labels = [(each.pk, f"{each}, {herd.day_of(each.created_at):%d %b}") for each in offered]
        batch.widget.choices = [("", batch.empty_label), *labels]
