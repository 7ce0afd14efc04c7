from uuid import UUID

from django.contrib import messages
from django.db.models import Count, F, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from frontend.forms import CameraForm, PassageForm
from frontend.views.pages import announce, back, herd_view, page_of, refusal_of, show, showing_refusals, visitor
from herd import cameras
from herd.errors import Refused
from herd.models import BOXED_TRAITS, Camera, Herd, Role
from recognition import results, retrainings, tracks, uploads
from recognition.models import WAITING, Gallery, Job
from recognition.roll_calls import RollCall

PASSAGES_SHOWN = 60
MISSING_SHOWN = 60


@herd_view(Role.VIEWER)
def video(request: HttpRequest, herd: Herd, media_id: UUID) -> HttpResponse:
    video = get_object_or_404(herd.media, pk=media_id, duration__isnull=False)
    jobs = list(herd.jobs.filter(media=video).select_related("item__batch__camera").order_by("-id"))
    traits = list(dict.fromkeys(job.trait for job in jobs)) or list(video.sightings.values_list("trait", flat=True)[:1])
    trait = asked if (asked := request.GET.get("trait")) in traits else next(iter(traits), "")
    own = tracks.passages(herd).filter(media=video, trait=trait)
    day = herd.day_of(video.seen_at)
    missing = RollCall(herd, day, day, None, own).lists()["missing"]
    job = next((job for job in jobs if job.trait == trait), None)
    frames = herd.labelings.filter(trait=trait, media__frame_of=video)
    return show(
        request,
        herd,
        "videos/video.html",
        video=video,
        job=job,
        is_working=job and job.state == Job.State.WAITING,
        can_teach=job and trait in BOXED_TRAITS and not (job.cropped or video.is_dropped),
        frames=frames.aggregate(sent=Count("pk"), unfinished=Count("pk", filter=Q(finished_at=None))),
        trait=trait,
        traits=traits,
        page=page_of(request, results.detailed(own), PASSAGES_SHOWN),
        counts=own.aggregate(animals=Count("animal", distinct=True), unnamed=Count("pk", filter=Q(status__in=WAITING))),
        missing=missing[:MISSING_SHOWN],
        missing_count=missing.count(),
    )


@require_POST
@herd_view(Role.ANNOTATOR)
def teach(request: HttpRequest, herd: Herd, media_id: UUID) -> HttpResponse:
    video = get_object_or_404(herd.media, pk=media_id, duration__isnull=False)
    with showing_refusals(request):
        uploads.ask_for_frames(video, request.POST.get("trait", ""))
    return back(request, "batches", herd)


@require_POST
@herd_view(Role.ANNOTATOR)
def edit_passages(request: HttpRequest, herd: Herd) -> HttpResponse:
    with showing_refusals(request):
        if not (form := PassageForm(request.POST)).is_valid():
            raise refusal_of(form)
        chosen, at = list(herd.sightings.filter(pk__in=form.cleaned_data["sighting"])), form.cleaned_data["at"]
        if "join" in request.POST:
            announce(request, tracks.join(chosen, visitor(request)))
        elif len(chosen) == 1 and at is not None:
            announce(request, tracks.split(chosen[0], at, visitor(request)))
        else:
            raise Refused("Tick one passage, and stop the video where it should be split.")
    return back(request, "batches", herd)


@herd_view(Role.MANAGER)
def guide(request: HttpRequest, herd: Herd) -> HttpResponse:
    """How to enroll by video, with how far this herd has come, and its cameras."""
    usual = next((trait for trait in herd.traits if trait in retrainings.LEARNS_MOST), None)
    trait = request.GET.get("trait") or usual or ("face" if herd.species == Herd.Species.PIGS else "body")
    trait = trait if trait in retrainings.LEARNS_MOST else "body"
    galleries = Gallery.objects.filter(encoder__herd=herd, encoder__trait=trait)
    live = herd.recognizers.filter(trait=trait)
    return show(
        request,
        herd,
        "videos/guide.html",
        trait=trait,
        cameras=herd.cameras.all(),
        has_video=herd.jobs.filter(trait=trait, media__duration__isnull=False).exists() or galleries.exists(),
        has_detector=live.filter(detector__isnull=False).exists(),
        enrolled=galleries.count(),
        revisited=galleries.exclude(first_day=F("last_day")).count(),
        is_retrained=live.filter(encoder__is_shipped=False).exists(),
    )


@herd_view(Role.MANAGER)
def camera(request: HttpRequest, herd: Herd, camera_id: int | None = None) -> HttpResponse:
    camera = get_object_or_404(herd.cameras, pk=camera_id) if camera_id else Camera(herd=herd)
    if (form := CameraForm(request.POST or None, camera=camera)).is_valid():
        try:
            cameras.save(camera, **form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(
                request, f"{camera} is saved. It applies to new videos, and to batches that you run again."
            )
            return redirect("video-guide", herd.pk)
    still = cameras.latest_video(camera) if camera_id else None
    return show(request, herd, "videos/camera.html", camera=camera, form=form, still=still)
