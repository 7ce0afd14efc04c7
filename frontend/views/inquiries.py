"""Identity checks, the identity sheet and the check-up."""

from contextlib import suppress
from uuid import UUID

from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from frontend.forms import PlaceForm
from frontend.record_forms import ChosenForm, VerifyForm
from frontend.views.pages import herd_view, show, showing_refusals, visitor
from herd.errors import Refused
from herd.models import Herd, Role, Trait
from recognition import comparing, galleries, inquiries, review, uploads

OUTDATED_SHOWN = 60
REFERENCES_PRINTED = 4


@herd_view(Role.MANAGER)
def verify(request: HttpRequest, herd: Herd, animal_id: UUID) -> HttpResponse:
    animal = get_object_or_404(herd.animals, pk=animal_id)
    form = VerifyForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        photo, trait, cropped = (form.cleaned_data[name] for name in ("photo", "trait", "cropped"))
        with showing_refusals(request):
            check = inquiries.start_check(animal, photo.name, photo.file, trait, cropped, visitor(request))
            uploads.wait_for(check.item)
            return redirect(reverse("animal-sheet", args=[herd.pk, animal.pk], query={"at": check.pk}))
    return show(request, herd, "form.html", form=form, title=f"Is this really {animal}?", button="Check")


@herd_view(Role.VIEWER)
def identity_sheet(request: HttpRequest, herd: Herd, animal_id: UUID) -> HttpResponse:
    animal, comparison = get_object_or_404(herd.animals, pk=animal_id), None
    checks = herd.identity_checks.filter(animal=animal)
    if check := checks.filter(pk=PlaceForm(request.GET).id_of("at")).first():
        inquiries.up_to_date(check)
        with suppress(Refused):
            comparison = check.sighting and comparing.compare(check.sighting, animal)
    references = [(trait, review.references([animal], trait, REFERENCES_PRINTED)[animal.pk]) for trait in Trait]
    context = {"animal": animal, "check": check, "checks": checks[:10], "comparison": comparison}
    return show(
        request, herd, "animals/sheet.html", 200, references=references, covers=review.covers([animal]), **context
    )


@herd_view(Role.ANNOTATOR)
def check_up(request: HttpRequest, herd: Herd) -> HttpResponse:
    if request.method == "POST":
        if not (pair := ChosenForm(request.POST)).is_valid():
            inquiries.start_check_up(herd.recognizers.all())
        elif len(chosen := herd.animals.filter(pk__in=pair.cleaned_data["animal"])) == 2:
            inquiries.dismiss(*chosen)
        return redirect("check-up", herd.pk)
    findings = inquiries.findings(herd)
    outdated = list(galleries.outdated(herd).select_related("animal").defer("center")[:OUTDATED_SHOWN])
    references = {
        trait: review.references([each.looks_like for each in findings], trait, each=2)
        for trait in {each.suspicions[0].sighting.trait for each in findings}
    }
    return show(
        request,
        herd,
        "corrections/check_up.html",
        findings=[(each, references[each.suspicions[0].sighting.trait][each.looks_like.pk]) for each in findings],
        is_running=inquiries.is_checking_up(herd),
        checked_at=herd.recognizers.aggregate(last=Max("checked_up_at"))["last"],
        outdated=outdated,
    )
