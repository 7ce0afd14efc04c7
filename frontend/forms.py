from typing import Any, cast
from zoneinfo import available_timezones

from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm, UsernameField
from django.http import HttpRequest

from herd import throttle
from herd.models import Camera, Herd, Role, Trait, User
from recognition.models import Upkeep
from recognition.vision import recipes
from recognition.vision.specs import DEFAULT_MINUTES, OUTLINING, YOLO_REPOSITORIES

TIME_ZONES = sorted(available_timezones())


class LoginForm(AuthenticationForm):
    def clean_username(self) -> str:
        """Phones capitalize the first letter, and no two accounts differ only by case."""
        typed = self.cleaned_data["username"]
        return User.objects.filter(username__iexact=typed).values_list("username", flat=True).first() or typed

    def clean(self) -> dict[str, Any]:
        request, username = cast(HttpRequest, self.request), self.cleaned_data.get("username", "")
        if not throttle.may_sign_in(request, username):
            raise forms.ValidationError("There were too many tries. Wait 15 minutes.")
        cleaned = super().clean()
        if self.get_user():
            throttle.note_signed_in(request, username)
        return cleaned


class OwnerForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": UsernameField}
        help_texts = {"username": ""}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = "At least 8 characters."
        self.fields["password2"].help_text = ""


class LongSelect(forms.Select):
    """Django's own renders two templates for each option, which shows with 600 of them."""

    template_name = "parts/long_select.html"


class HerdForm(forms.ModelForm):
    time_zone = forms.ChoiceField(
        choices=[(name, name) for name in TIME_ZONES],
        widget=LongSelect,
        help_text="Camera times are read as local to this zone.",
    )
    traits = forms.MultipleChoiceField(
        choices=Trait.choices,
        widget=forms.CheckboxSelectMultiple,
        label="Recognize by",
        help_text="Muzzles and ears are found by HerdID. For faces and coats, you first box about ten photos.",
    )

    class Meta:
        model = Herd
        fields = Herd.SETTINGS


class MemberForm(forms.Form):
    username = UsernameField(max_length=150, validators=[User.username_validator])
    password = forms.CharField(
        required=False,
        strip=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        validators=[password_validation.validate_password],
        help_text="Leave it empty for someone who has an account here already.",
    )
    role = forms.ChoiceField(choices=Role.choices, initial=Role.ANNOTATOR)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What will use it")
    is_read_only = forms.BooleanField(required=False, label="It may only read")


class UpkeepForm(forms.ModelForm):
    class Meta:
        model = Upkeep
        fields = Upkeep.SETTINGS


class RunForm(forms.Form):
    trait = forms.ChoiceField(choices=Trait.choices)
    cropped = forms.BooleanField(required=False)


class BatchCorrectionForm(forms.Form):
    place = forms.CharField(max_length=100, required=False, label="Where they were taken")
    first_taken_at = forms.DateTimeField(
        required=False,
        label="When the first was really taken",
        widget=forms.DateTimeInput({"type": "datetime-local"}),
        help_text="Only if the camera's clock was wrong. The others shift with it.",
    )


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[Any]:
        return [forms.UUIDField().clean(each) for each in value or []]


class DecisionForm(forms.Form):
    """One of `animal`, `discard` or else `tag` says what was decided."""

    shown = IdsField()
    kept = IdsField(required=False)
    animal = forms.UUIDField(required=False)
    discard = forms.BooleanField(required=False)
    tag = forms.CharField(required=False)
    overrule = forms.BooleanField(required=False)
    last_decision = forms.IntegerField(required=False)


class LikelyForm(forms.Form):
    """Two lists in step, and those of the sightings that stayed ticked."""

    shown = IdsField()
    animal = IdsField()
    kept = IdsField(required=False)


class PassageForm(forms.Form):
    sighting = IdsField(error_messages={"required": "Tick a passage."})
    at = forms.FloatField(required=False)


class CameraForm(forms.ModelForm):
    EDGES = ["left", "top", "right", "bottom"]

    class Meta:
        model = Camera
        fields = ["name", "tracker", "blanks_background"]

    def __init__(self, data: Any, camera: Camera) -> None:
        super().__init__(data, initial=forms.model_to_dict(camera))
        for edge, share in zip(self.EDGES, camera.region, strict=True):
            self.fields[edge] = forms.FloatField(label=f"{edge.title()} %", initial=f"{100 * share:.4g}")
        self.order_fields(["name", *self.EDGES])

    def clean(self) -> dict[str, Any]:
        region = [self.cleaned_data.pop(edge, 0) / 100 for edge in self.EDGES]
        return self.cleaned_data | {"region": region}


class AcceptForm(forms.Form):
    shown = IdsField()
    kept = IdsField(required=False)
    newest_detector = forms.IntegerField()


class TrainForm(forms.Form):
    recipe = forms.ChoiceField(help_text="Quick needs about 20 photos and a minute. YOLO suits hundreds, and a GPU.")
    minutes = forms.FloatField(initial=DEFAULT_MINUTES, label="Minutes for YOLO")
    weights = forms.FileField(
        required=False, label="YOLO checkpoint", help_text="Optional. Else COCO weights are downloaded."
    )
    from_scratch = forms.BooleanField(required=False, label="Start YOLO from random weights")
    add_unlabeled = forms.BooleanField(
        required=False, label="Also teach YOLO the quick detector's boxes on unchecked photos"
    )

    def __init__(self, *args: Any, offers_coco: bool) -> None:
        super().__init__(*args)
        choices = [
            ("quick", "Quick"),
            *((name, name.replace("yolo", "YOLO").replace(OUTLINING, ", with outlines")) for name in YOLO_REPOSITORIES),
        ]
        choices += [("coco", "COCO's whole animals, with no teaching")] * offers_coco
        cast(forms.ChoiceField, self.fields["recipe"]).choices = choices


class RetrainForm(forms.Form):
    minutes = forms.FloatField(initial=DEFAULT_MINUTES, help_text="It stops sooner when more would not help.")
    recipe = forms.ChoiceField(help_text="The others are published methods, for comparison.")
    backbone = forms.CharField(required=False, help_text="Optional: a timm network, such as resnet34.tv_in1k.")

    def __init__(self, *args: Any, trait: str) -> None:
        super().__init__(*args)
        cast(forms.ChoiceField, self.fields["recipe"]).choices = [(name, name) for name in recipes.names_for(trait)]


class PlaceForm(forms.Form):
    """Ids in a page's query string. A mangled one counts as absent."""

    batch = forms.UUIDField(required=False)
    animal = forms.UUIDField(required=False)
    photo = forms.UUIDField(required=False)
    after = forms.UUIDField(required=False)
    at = forms.UUIDField(required=False)

    def id_of(self, name: str) -> Any:
        self.is_valid()
        return self.cleaned_data.get(name)
