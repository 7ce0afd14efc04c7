"""Animals and their records."""

from datetime import timedelta
from uuid import UUID

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from frontend.record_forms import AnimalChangeForm, AnimalForm, AsOfForm, ChosenForm, EventForm, TransferForm
from frontend.views.pages import announce, herd_view, page_of, refusal_of, show, showing_refusals, visitor
from herd import access, animals, ledger
from herd.errors import Refused
from herd.models import Animal, Event, Herd, Role
from recognition import actions, galleries, lives, results, review
from recognition.models import NAMED, Crop

EVENTS_SHOWN = 50


@herd_view(Role.VIEWER)
def animal_list(request: HttpRequest, herd: Herd) -> HttpResponse:
    text, groups = request.GET.get("q", ""), list(herd.groups.all())
    present = Q(status=Animal.Status.PRESENT)
    shelves = {
        "": Q() if text else present,
        "gone": ~present,
        **{str(each.pk): present & Q(group=each) for each in groups},
    }
    shelf = request.GET.get("in", "") if request.GET.get("in") in shelves else ""
    page = page_of(request, animals.search(herd.animals.filter(shelves[shelf]), text), 60)
    context = {"page": page, "text": text, "shelf": shelf, "groups": groups, "covers": review.covers(page)}
    has_others = access.managed_by(visitor(request)).exclude(pk=herd.pk).exists()
    return show(
        request, herd, "animals/list.html", 200, has_animals=herd.animals.exists(), has_others=has_others, **context
    )


@herd_view(Role.VIEWER)
def animal(request: HttpRequest, herd: Herd, animal_id: UUID) -> HttpResponse:
    reachable = Animal.objects.filter(herd__in=access.herds_of(visitor(request))).select_related("dam", "sire", "group")
    animal = get_object_or_404(reachable, pk=animals.surviving_id(animal_id))
    if (animal.herd_id, animal.pk) != (herd.pk, animal_id):  # it has been merged or moved
        return redirect("animal", animal.herd_id, animal.pk)
    references = Crop.objects.filter(sighting__animal=animal, is_reference=True).select_related("sighting")
    form = AsOfForm(request.GET)
    day = form.cleaned_data["as_of"] if form.is_valid() else None
    as_of = herd.start_of(max(day, ledger.EARLIEST)) + timedelta(1) if day and day < herd.day_of() else None
    page = page_of(request, results.history(animal, as_of), 20)
    if as_of:
        results.turn_back(list(page))
    return show(
        request,
        herd,
        "animals/animal.html",
        animal=animal,
        covers=review.covers([animal]),
        references=references.order_by("sighting__trait", "-sharpness"),
        is_provisional=animal.is_automatic and animal.galleries.filter(is_provisional=True).exists(),
        outdated=galleries.outdated(herd).filter(animal=animal).values_list("encoder__trait", flat=True),
        last_seen=animal.sightings.filter(status__in=NAMED).first(),
        events=animal.events.select_related("group").reverse()[:EVENTS_SHOWN],
        corrections=actions.about(animal).select_related("by")[:10],
        page=page,
        form=form,
        as_of=as_of,
    )


@herd_view(Role.MANAGER)
def edit(request: HttpRequest, herd: Herd, animal_id: UUID | None = None) -> HttpResponse:
    animal, existing = get_object_or_404(herd.animals, pk=animal_id) if animal_id else None, None
    initial = {name: getattr(animal, name) for name in [*ledger.FIELDS, "group"]} if animal else {}
    form = (AnimalChangeForm if animal else AnimalForm)(request.POST or None, initial=initial)
    for name in initial:  # only what this visitor changed is saved, so two who edit at once don't undo each other
        form.fields[name].show_hidden_initial = True
    if form.is_valid():
        given, by = {name: form.cleaned_data[name] for name in form.changed_data}, visitor(request)
        try:
            saved = animals.update(animal, by, **given) if animal else animals.register(herd, by=by, **given)
            return redirect("animal", herd.pk, saved.pk)
        except Refused as refusal:
            form.add_error(None, str(refusal))
            existing = refusal.animal if isinstance(refusal, ledger.TagTaken) else None
    title = f"Edit {animal}" if animal else "Add an animal"
    return show(request, herd, "form.html", form=form, title=title, existing=existing, groups=herd.groups.all())


@herd_view(Role.MANAGER)
def add_events(request: HttpRequest, herd: Herd) -> HttpResponse:
    if not (chosen := _chosen(request, herd)):
        return redirect("animals", herd.pk)
    initial = {"animal": [each.pk for each in chosen], "date": herd.day_of(), "kind": Event.Kind.MOVE}
    form = EventForm(request.POST or None, initial=initial)
    if form.is_valid():
        given = form.cleaned_data
        weight = given["weight_kg"] if given["kind"] == Event.Kind.WEIGHT else None
        event = Event(kind=given["kind"], date=given["date"], text=given["text"], weight_kg=weight)
        try:
            announce(request, lives.add_events(chosen, event, visitor(request), given["group"]))
            return redirect("animal", herd.pk, chosen[0].pk) if len(chosen) == 1 else redirect("animals", herd.pk)
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return show(request, herd, "form.html", form=form, title="Record an event", chosen=chosen, groups=herd.groups.all())


@require_POST
@herd_view(Role.MANAGER)
def delete_event(request: HttpRequest, herd: Herd, event_id: int) -> HttpResponse:
    event = get_object_or_404(Event.objects.filter(animal__in=herd.animals.all()), pk=event_id)
    with showing_refusals(request):
        announce(request, lives.delete_event(event, visitor(request)))
    return redirect("animal", herd.pk, event.animal_id)


@herd_view(Role.MANAGER)
def transfer(request: HttpRequest, herd: Herd) -> HttpResponse:
    if not (chosen := _chosen(request, herd)):
        return redirect("animals", herd.pk)
    others = access.managed_by(visitor(request)).exclude(pk=herd.pk)
    form = TransferForm(request.POST or None, herds=others, initial={"animal": [each.pk for each in chosen]})
    if form.is_valid():
        try:
            lives.transfer(chosen, form.cleaned_data["to"], visitor(request))
            messages.success(request, f"Moved {len(chosen)} to {form.cleaned_data['to']}.")
            return redirect("animals", herd.pk)
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return show(request, herd, "form.html", form=form, title="Move to another herd", chosen=chosen)


def _chosen(request: HttpRequest, herd: Herd) -> list[Animal]:
    form = ChosenForm(request.POST or request.GET)
    if not form.is_valid():
        messages.error(request, str(refusal_of(form)))
    return list(herd.animals.filter(pk__in=form.cleaned_data.get("animal", [])))
