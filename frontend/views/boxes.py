"""Labeling and detectors."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST

from annotation import editing, queue
from frontend.forms import AcceptForm, PlaceForm, TrainForm
from frontend.views.pages import herd_view, page_of, refusal_of, show, showing_refusals, to_trait_page, visitor
from herd import limits
from herd.models import BOXED_TRAITS, Herd, Role, Trait
from recognition import labels, recognizers, trainings
from recognition.models import ModelVersion

GRIDFUL = 12


@herd_view(Role.ANNOTATOR)
def overview(request: HttpRequest, herd: Herd) -> HttpResponse:
    trait = _trait(request, herd)
    recognizers.recognizer_for(herd, trait)  # so that a shipped detector is listed before its first photo
    return show(
        request,
        herd,
        "boxes/overview.html",
        trait=trait,
        traits=BOXED_TRAITS,
        progress=queue.progress(herd, trait),
        annotators=queue.finished_by_each(herd, trait),
        has_proposals=queue.unfinished(herd, trait).filter(detector__isnull=False).exists(),
        detectors=trainings.detectors().filter(herd=herd, trait=trait)[:20],
        form=TrainForm(offers_coco=trainings.knows_species(herd, trait)),
        limits=limits,
    )


@ensure_csrf_cookie
@herd_view(Role.ANNOTATOR)
def editor(request: HttpRequest, herd: Herd) -> HttpResponse:
    """The page only; its script talks to the API."""
    place = PlaceForm(request.GET)
    photo, batch = (
        herd.media.filter(pk=place.id_of("photo"), duration=None).first(),
        herd.batches.filter(pk=place.id_of("batch")).first(),
    )
    return show(
        request, herd, "boxes/editor.html", trait=_trait(request, herd), traits=BOXED_TRAITS, photo=photo, batch=batch
    )


@herd_view(Role.ANNOTATOR)
def grid(request: HttpRequest, herd: Herd) -> HttpResponse:
    trait, form = _trait(request, herd), AcceptForm(request.POST or None)
    if form.is_valid():
        shown, kept, newest = (form.cleaned_data[name] for name in ("shown", "kept", "newest_detector"))
        accepted = editing.accept_proposals(herd, trait, visitor(request), shown, kept, newest)
        messages.success(request, f"Accepted {accepted} of {len(shown)} photos. Any others go to the editor.")
        return to_trait_page("box-grid", herd, trait)
    photos = editing.photos(queue.claim_surest(herd, trait, visitor(request), GRIDFUL))
    looked = [each.detector_id or 0 for photo in photos for each in photo.labelings if each.trait == trait]
    return show(request, herd, "boxes/grid.html", trait=trait, photos=photos, newest_detector=max(looked, default=0))


@herd_view(Role.MANAGER)
def finished(request: HttpRequest, herd: Herd) -> HttpResponse:
    trait = _trait(request, herd)
    page = page_of(
        request,
        trainings.finished(herd, trait).select_related("media", "finished_by").order_by("-finished_at", "id"),
        24,
    )
    rows = zip(page, editing.photos([labeling.media for labeling in page]), strict=True)
    return show(request, herd, "boxes/finished.html", trait=trait, page=page, rows=list(rows))


@require_POST
@herd_view(Role.MANAGER)
def send_back(request: HttpRequest, herd: Herd, media_id: UUID) -> HttpResponse:
    trait, note = _trait(request, herd), request.POST.get("note", "").replace("\0", "")[:500]
    with showing_refusals(request):
        labels.send_back(get_object_or_404(herd.media, pk=media_id), trait, note)
        messages.success(request, "The photo is back at the front of the queue.")
    return to_trait_page("finished-boxes", herd, trait, page=request.GET.get("page", "1"))


@require_POST
@herd_view(Role.MANAGER)
def train(request: HttpRequest, herd: Herd) -> HttpResponse:
    trait, form = _trait(request, herd), TrainForm(request.POST, request.FILES, offers_coco=True)
    with showing_refusals(request):
        if not form.is_valid():
            raise refusal_of(form)
        trainings.start(herd, trait, by=visitor(request), **form.cleaned_data)
    return to_trait_page("boxes", herd, trait)


@require_POST
@herd_view(Role.MANAGER)
def cancel(request: HttpRequest, herd: Herd, training_id: int) -> HttpResponse:
    training = get_object_or_404(herd.trainings, pk=training_id)
    trainings.cancel(training)
    return to_trait_page("boxes" if training.kind == ModelVersion.Kind.DETECTOR else "retraining", herd, training.trait)


@require_POST
@herd_view(Role.MANAGER)
def make_live(request: HttpRequest, herd: Herd, detector_id: int) -> HttpResponse:
    detector = get_object_or_404(trainings.detectors(), herd=herd, pk=detector_id)
    trainings.make_live(detector)
    messages.success(request, f"{detector} is live.")
    return to_trait_page("boxes", herd, detector.trait)


def _trait(request: HttpRequest, herd: Herd) -> Trait:
    """The one asked for, or else one that has photos waiting for a box."""
    if (asked := request.GET.get("trait", "")) in BOXED_TRAITS:
        return Trait(asked)
    return Trait(
        next(each for each in [*queue.traits_needing_boxes(herd), *herd.traits, *BOXED_TRAITS] if each in BOXED_TRAITS)
    )
