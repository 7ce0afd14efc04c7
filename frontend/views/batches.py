import json
from uuid import UUID

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.templatetags.static import static
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST

from annotation.queue import traits_needing_boxes
from frontend.forms import BatchCorrectionForm, PlaceForm, RunForm
from frontend.views.pages import herd_view, page_of, refusal_of, show, showing_refusals
from herd import limits
from herd.models import Batch, Herd, Role, Trait
from recognition import lives, queue, results, review, trainings, uploads
from recognition.models import ACTIVE, Job
from recognition.vision.specs import DETECTORS

KIND_LABELS = {
    "named": "Named",
    "unsure": "Unsure",
    "new": "New",
    "needs_box": "Needs a box",
    "unusable": "Not usable",
    "waiting": "Waiting",
}


@herd_view(Role.MANAGER)
def upload(request: HttpRequest, herd: Herd) -> HttpResponse:
    """The page only; its script sends the files to the API."""
    place = PlaceForm(request.GET)
    animal = herd.animals.filter(pk=place.id_of("animal")).first()
    batch = herd.batches.filter(pk=place.id_of("batch")).first()
    asked = "enroll" if animal else request.GET.get("purpose")
    usual = Batch.Purpose.IDENTIFY if herd.animals.exists() else Batch.Purpose.ENROLL
    purpose = batch.purpose if batch else asked if asked in ("identify", "enroll") else usual
    taught = herd.recognizers.filter(detector__isnull=False).values_list("trait", flat=True)
    context = {
        "detected": [*DETECTORS, *taught, Trait.EAR],
        "animal": animal,
        "batch": batch,
        "purpose": purpose,
        "traits": Trait,
        "chosen_trait": request.GET.get("trait") or (herd.traits[0] if len(herd.traits) == 1 else ""),
        "cameras": herd.cameras.all(),
        "limits": limits,
    }
    return show(request, herd, "batches/upload.html", 200, **context)


@herd_view(Role.VIEWER)
def batch_list(request: HttpRequest, herd: Herd) -> HttpResponse:
    batches = herd.batches.uploaded().select_related("created_by")
    return show(request, herd, "batches/list.html", page=page_of(request, batches, 30))


@herd_view(Role.VIEWER)
def batch(request: HttpRequest, herd: Herd, batch_id: UUID) -> HttpResponse:
    batch = get_object_or_404(herd.batches, pk=batch_id)
    kind, counts = request.GET.get("show", ""), results.progress(batch)
    items = batch.items.filter(results.file_kinds(batch).get(kind, Q())).select_related("media", "animal")
    page = page_of(request, items, 36)
    return show(
        request,
        herd,
        "batches/batch.html",
        batch=batch,
        page=page,
        files=results.file_results(page),
        counts=counts,
        finished=counts["files"] - counts["waiting"],
        kind=kind,
        kinds=[(name, label, counts[name]) for name, label in KIND_LABELS.items() if counts[name] or name == kind],
        questions=review.questions(review.waiting(herd, batch)),
        has_failures=herd.jobs.filter(item__batch=batch, state=Job.State.FAILED).exists(),
        is_stalled=counts["waiting"] and queue.is_stalled(),
        traits=Trait,
        form=BatchCorrectionForm(initial={"place": batch.place}),
        needing_boxes=traits_needing_boxes(herd, batch),
        is_training=any(trainings.of_detectors(herd, trait).filter(state__in=ACTIVE) for trait in batch.traits),
    )


@require_POST
@herd_view(Role.MANAGER)
def run_again(request: HttpRequest, herd: Herd, batch_id: UUID) -> HttpResponse:
    batch, form = get_object_or_404(herd.batches, pk=batch_id), RunForm(request.POST)
    if form.is_valid():
        uploads.run_again(batch, **form.cleaned_data)
    else:
        messages.error(request, "Choose what to look at.")
    return redirect("batch", herd.pk, batch.pk)


@require_POST
@herd_view(Role.MANAGER)
def retry(request: HttpRequest, herd: Herd, batch_id: UUID) -> HttpResponse:
    uploads.retry_failed(get_object_or_404(herd.batches, pk=batch_id))
    return redirect("batch", herd.pk, batch_id)


@require_POST
@herd_view(Role.MANAGER)
def correct(request: HttpRequest, herd: Herd, batch_id: UUID) -> HttpResponse:
    batch, form = get_object_or_404(herd.batches, pk=batch_id), BatchCorrectionForm(request.POST)
    with showing_refusals(request):
        if not form.is_valid():
            raise refusal_of(form)
        lives.correct_batch(batch, **form.cleaned_data)
        messages.success(request, "The batch is corrected.")
    return redirect("batch", herd.pk, batch.pk)


@ensure_csrf_cookie
@herd_view(Role.MANAGER)
def chute(request: HttpRequest, herd: Herd) -> HttpResponse:
    """The page only; its script keeps the photos on the phone until the API has them."""
    return show(request, herd, "batches/chute.html", traits=[Trait(trait) for trait in herd.traits], limits=limits)


@herd_view(Role.MANAGER)
def chute_worker(request: HttpRequest, herd: Herd) -> HttpResponse:
    """A service worker governs only the pages below its own address."""
    return HttpResponse(f"importScripts({json.dumps(static('frontend/offline.js'))});", content_type="text/javascript")
