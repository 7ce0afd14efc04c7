"""Fixing mistakes. Each fix is shown first, and can be undone afterwards."""

from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from frontend.record_forms import OtherAnimalForm, PhotosForm
from frontend.views.pages import announce, back, herd_view, page_of, refusal_of, show, showing_refusals, visitor
from herd import animals, limits
from herd.models import Animal, Herd, Role
from recognition import actions, corrections, results, review
from recognition.models import Action, Decision


@herd_view(Role.ANNOTATOR)
def fix_photos(request: HttpRequest, herd: Herd, animal_id: UUID) -> HttpResponse:
    animal, form = get_object_or_404(herd.animals, pk=animal_id), PhotosForm(request.POST or None)
    with showing_refusals(request):
        if form.is_bound and not form.is_valid():
            raise refusal_of(form)
        if form.is_bound:
            chosen, tag = list(herd.sightings.filter(pk__in=form.cleaned_data["sighting"])), form.cleaned_data["tag"]
            if "split" in request.POST:
                return _carry_out(request, partial(corrections.split, animal, chosen, tag, visitor(request)), [animal])
            other = animals.named(herd, tag)
            return _carry_out(request, partial(corrections.reassign, chosen, other, visitor(request)), [animal, other])
    page = page_of(request, results.detailed(animal.sightings.filter(part_of=None)), 120)
    return show(
        request, herd, "corrections/photos.html", animal=animal, page=page, ticked=request.POST.getlist("sighting")
    )


@herd_view(Role.MANAGER)
def merge(request: HttpRequest, herd: Herd, animal_id: UUID) -> HttpResponse:
    animal, form = get_object_or_404(herd.animals, pk=animal_id), OtherAnimalForm(request.POST or None)
    if form.is_valid():
        with showing_refusals(request):
            kept = animals.named(herd, form.cleaned_data["tag"])
            return _carry_out(request, partial(corrections.merge, animal, kept, visitor(request)), [animal, kept])
    return show(request, herd, "form.html", form=form, title=f"Merge {animal} into another animal", button="Preview")


@require_POST
@herd_view(Role.MANAGER)
def delete(request: HttpRequest, herd: Herd, animal_id: UUID) -> HttpResponse:
    animal = get_object_or_404(herd.animals, pk=animal_id)
    with showing_refusals(request):
        return _carry_out(request, partial(corrections.delete, animal, visitor(request)), [animal])
    return redirect("animals", herd.pk)


@herd_view(Role.VIEWER)
def action_list(request: HttpRequest, herd: Herd) -> HttpResponse:
    shelves = {
        "": herd.actions.all(),
        "fixes": herd.actions.filter(kind__in=[Action.Kind.MERGE, Action.Kind.SPLIT, Action.Kind.REASSIGN]),
        "deleted": herd.actions.filter(kind=Action.Kind.DELETE, undone_at=None),
    }
    shelf = request.GET.get("show", "") if request.GET.get("show") in shelves else ""
    page = page_of(request, shelves[shelf].select_related("by", "undone_by").defer("journal", "decisions"), 40)
    return show(request, herd, "corrections/list.html", page=page, shelf=shelf, days=limits.RECOVERY_DAYS)


@require_POST
@herd_view(Role.ANNOTATOR)
def undo(request: HttpRequest, herd: Herd, action_id: int) -> HttpResponse:
    action = get_object_or_404(herd.actions, pk=action_id)
    actions.require_right_to_undo(action, visitor(request))
    with showing_refusals(request):
        messages.success(request, f"Undone: {actions.undo(action, visitor(request)).summary}")
        if "in_queue" in request.POST:
            decided = Decision.objects.filter(pk__in=action.decisions).values_list("sighting", flat=True).last()
            return redirect(reverse("review", args=[herd.pk], query={**request.GET.dict(), "at": decided}))
    return back(request, "actions", herd)


def _carry_out(request: HttpRequest, operation: Callable[[], Action], concerned: list[Animal]) -> HttpResponse:
    """The preview posts the same form again, with `sure`."""
    herd = concerned[0].herd
    if "sure" in request.POST:
        announce(request, action := operation())
        is_gone = action.kind == Action.Kind.DELETE
        return redirect("animals", herd.pk) if is_gone else redirect("animal", herd.pk, concerned[0].pk)
    posted = [(name, value) for name, values in request.POST.lists() for value in values]
    shown = {"action": actions.preview(operation), "concerned": concerned, "covers": review.covers(concerned)}
    return show(request, herd, "corrections/preview.html", 200, posted=posted, **shown)
