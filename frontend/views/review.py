from collections import defaultdict
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from frontend.forms import DecisionForm, LikelyForm, PlaceForm
from frontend.views.pages import herd_view, show, showing_refusals, visitor
from herd import animals
from herd.errors import Conflict, Refused
from herd.ledger import TagTaken
from herd.models import Animal, Batch, Herd, Role
from recognition import actions, answers, decisions, results, review
from recognition.models import CANDIDATES, SETTLED_BY_PERSON, Action, Sighting, Status

PHOTOS_SHOWN = 100
ANIMALS_OFFERED = 12
SCREENFUL = 24


@herd_view(Role.ANNOTATOR)
def queue(request: HttpRequest, herd: Herd) -> HttpResponse:
    batch = _batch(request, herd)
    last = herd.sightings.filter(pk=PlaceForm(request.GET).id_of("after")).first()
    waiting = review.waiting(herd, batch)
    asked = (at := PlaceForm(request.GET).id_of("at")) and waiting.filter(pk=at).first()
    if sighting := asked or review.next_after(waiting, last):
        return _show_sighting(request, herd, sighting, in_queue=True)
    return show(request, herd, "review/empty.html", batch=batch, last_action=_last_answer(request, herd))


@herd_view(Role.ANNOTATOR)
def likely(request: HttpRequest, herd: Herd) -> HttpResponse:
    if (form := LikelyForm(request.POST or None)).is_valid():
        shown, named, kept = (form.cleaned_data[name] for name in ("shown", "animal", "kept"))
        with showing_refusals(request):
            names = {sighting: animal for sighting, animal in zip(shown, named, strict=False) if sighting in kept}
            messages.success(request, answers.confirm_each(herd, names, visitor(request)).summary)
        return redirect(reverse("review-likely", args=[herd.pk], query={"after": shown[-1]}))
    sightings = review.likely(review.waiting(herd))
    if last := herd.sightings.filter(pk=PlaceForm(request.GET).id_of("after")).first():
        sightings = sightings.filter(created_at__gt=last.created_at)  # those unticked wait for the full page
    candidates = results.candidates_of(list(results.detailed(sightings)[:SCREENFUL]))
    pairs = [
        (sighting, *found[0])
        for sighting, found in candidates.items()
        if found and found[0].confidence >= review.LIKELY
    ]
    references = {
        trait: review.references([animal for _, animal, _ in pairs], trait, each=1)
        for trait in {sighting.trait for sighting in candidates}
    }
    rows = [(sighting, animal, chance, references[sighting.trait][animal.pk]) for sighting, animal, chance in pairs]
    return show(request, herd, "review/likely.html", rows=rows, last_action=_last_answer(request, herd))


@herd_view(Role.VIEWER)
def sighting(request: HttpRequest, herd: Herd, sighting_id: UUID) -> HttpResponse:
    return _show_sighting(request, herd, get_object_or_404(herd.sightings, pk=sighting_id), in_queue=False)


@herd_view(Role.ANNOTATOR)
def choose_animal(request: HttpRequest, herd: Herd) -> HttpResponse:
    text = request.GET.get("q", "").strip()
    found = list(animals.search(herd.animals.all(), text)[:ANIMALS_OFFERED]) if text else []
    return render(request, "review/offers.html", {"offers": found, "covers": review.covers(found), "text": text})


@require_POST
@herd_view(Role.ANNOTATOR)
def decide(request: HttpRequest, herd: Herd, sighting_id: UUID) -> HttpResponse:
    sighting, form = get_object_or_404(herd.sightings, pk=sighting_id), DecisionForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest("The form was incomplete. Go back and reload the page.")
    in_queue = "in_queue" in request.POST
    try:
        messages.success(request, _carry_out(request, herd, form.cleaned_data))
    except Refused as refusal:
        messages.error(request, str(refusal))
        existing = refusal.animal if isinstance(refusal, TagTaken) else None
        if existing or not isinstance(refusal, Conflict):
            left_out = set(form.cleaned_data["shown"]) - set(form.cleaned_data["kept"])
            return _show_sighting(request, herd, sighting, in_queue, existing, left_out)
    if in_queue:
        return redirect(_next_url(request, herd, sighting))
    return redirect("sighting", herd.pk, sighting.pk)


def _carry_out(request: HttpRequest, herd: Herd, given: dict) -> str:
    shown = list(herd.sightings.filter(pk__in=given["shown"]))
    kept = [sighting for sighting in shown if sighting.pk in given["kept"]]
    said = {name: given[name] for name in ("overrule", "last_decision")}
    if not given["discard"]:
        said["left_out"] = [sighting for sighting in shown if sighting not in kept]
        said |= (
            {"animal": get_object_or_404(herd.animals, pk=given["animal"])}
            if given["animal"]
            else {"tag": given["tag"]}
        )
    return answers.answer(kept, visitor(request), **said).summary


def _last_answer(request: HttpRequest, herd: Herd) -> Action | None:
    return actions.last_of(herd, visitor(request), Action.Kind.REVIEW)


def _show_sighting(
    request: HttpRequest,
    herd: Herd,
    sighting: Sighting,
    in_queue: bool,
    existing: Animal | None = None,
    left_out: set[UUID] | None = None,
) -> HttpResponse:
    sighting = results.with_decisions(herd.sightings.all()).get(pk=sighting.part_of_id or sighting.pk)
    photos = list(results.detailed(review.proposal_of(sighting))[:PHOTOS_SHOWN])
    candidates = _candidates(photos, sighting.filed_under)
    attachable = []
    if sighting.status == Status.NEW:
        attachable = list(review.without_gallery(herd, sighting.trait)[: ANIMALS_OFFERED + 1])
    offers, batch = [existing] if existing else [], _batch(request, herd)
    return show(
        request,
        herd,
        "review/sighting.html",
        sighting=sighting,
        photos=photos,
        boxed=decisions.with_parts([sighting]),
        left_out=left_out or set(),
        candidates=candidates,
        references=review.references([animal for animal, _ in candidates], sighting.trait, each=3),
        attachable=attachable[:ANIMALS_OFFERED],
        has_more_attachable=len(attachable) > ANIMALS_OFFERED,
        offers=offers,
        covers=review.covers(attachable + offers),
        is_settled=sighting.status in SETTLED_BY_PERSON,
        in_queue=in_queue,
        batch=batch,
        questions=in_queue and review.questions(review.waiting(herd, batch)),
        likely_count=in_queue and review.likely(review.waiting(herd))[:SCREENFUL].count(),
        last_decision=max((decision.pk for decision in sighting.decisions.all()), default=0),
        last_action=_last_answer(request, herd),
        skip_url=_next_url(request, herd, sighting),
    )


def _candidates(photos: list[Sighting], filed_under: Animal | None) -> list[results.Candidate]:
    """Averaged over a proposal's photos. The animal that a photo was enrolled as is always among them."""
    confidence: dict[Animal, float] = defaultdict(float)
    for candidates in results.candidates_of(photos).values():
        for animal, chance in candidates:
            confidence[animal] += chance / len(photos)
    best = sorted(confidence, key=lambda animal: -confidence[animal])[:CANDIDATES]
    if filed_under and filed_under not in best:
        best = [*best[:1], filed_under, *best[1 : CANDIDATES - 1]]
    return [results.Candidate(animal, confidence[animal]) for animal in best]


def _batch(request: HttpRequest, herd: Herd) -> Batch | None:
    return herd.batches.filter(pk=PlaceForm(request.GET).id_of("batch")).first()


def _next_url(request: HttpRequest, herd: Herd, sighting: Sighting) -> str:
    batch = PlaceForm(request.GET).id_of("batch")
    return reverse("review", args=[herd.pk], query={"after": sighting.pk} | ({"batch": batch} if batch else {}))
