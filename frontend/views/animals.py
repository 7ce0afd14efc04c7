from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from frontend.forms import AnimalForm
from frontend.views.pages import herd_view, page_of, show
from herd import animals
from herd.errors import Refused
from herd.models import Herd, Role
from recognition import results, review
from recognition.models import NAMED, Crop


@herd_view(Role.VIEWER)
def animal_list(request: HttpRequest, herd: Herd) -> HttpResponse:
    text = request.GET.get("q", "")
    page = page_of(request, animals.search(herd.animals.all(), text), 60)
    return show(request, herd, "animals/list.html", page=page, text=text, covers=review.covers(page))


@herd_view(Role.VIEWER)
def animal(request: HttpRequest, herd: Herd, animal_id: UUID) -> HttpResponse:
    animal = get_object_or_404(herd.animals, pk=animal_id)
    references = Crop.objects.filter(sighting__animal=animal, is_reference=True).select_related("sighting")
    return show(
        request,
        herd,
        "animals/animal.html",
        animal=animal,
        covers=review.covers([animal]),
        references=references.order_by("sighting__trait", "-sharpness"),
        last_seen=animal.sightings.filter(status__in=NAMED).first(),
        page=page_of(request, results.history(animal), 20),
    )


@herd_view(Role.MANAGER)
def edit(request: HttpRequest, herd: Herd, animal_id: UUID | None = None) -> HttpResponse:
    animal = get_object_or_404(herd.animals, pk=animal_id) if animal_id else None
    form = AnimalForm(request.POST or None, initial=vars(animal) if animal else {})
    existing = None
    if form.is_valid():
        try:
            given = form.cleaned_data
            saved = animals.update(animal, **given) if animal else animals.register(herd, **given)
            return redirect("animal", herd.pk, saved.pk)
        except Refused as refusal:
            form.add_error("tag", str(refusal))
            existing = refusal.animal if isinstance(refusal, animals.TagTaken) else None
    title = f"Edit {animal}" if animal else "Add an animal"
    return show(request, herd, "form.html", form=form, title=title, existing=existing)
