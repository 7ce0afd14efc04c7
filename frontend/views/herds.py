from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.cache import add_never_cache_headers
from django.views.decorators.http import require_POST

from annotation.queue import traits_needing_boxes
from frontend import charts
from frontend.forms import HerdForm, MemberForm
from frontend.views.pages import herd_view, last_herd, show, showing_refusals, visitor
from herd import access, accounts
from herd.errors import Refused
from herd.models import Animal, Herd, Role
from recognition import inquiries, queue, results, retrainings, roll_calls, spot_checks
from recognition.models import NAMED, Gallery, Upkeep

UNSEEN_SHOWN = 12


def start(request: HttpRequest) -> HttpResponse:
    herd = last_herd(request)
    return redirect("home", herd.pk) if herd else show(request, None, "herds/none.html")


@herd_view(Role.VIEWER)
def home(request: HttpRequest, herd: Herd) -> HttpResponse:
    working = queue.waiting_jobs().filter(herd=herd).count()
    present, daily = herd.animals.filter(status=Animal.Status.PRESENT), roll_calls.daily_sightings(herd)
    busiest = max(count for _, count in daily)
    return show(
        request,
        herd,
        "herds/home.html",
        bars=[
            (day, count, *charts.bar(index, len(daily), count / (busiest or 1)))
            for index, (day, count) in enumerate(daily)
        ],
        busiest=busiest,
        unseen=roll_calls.not_seen_lately(herd)[:UNSEEN_SHOWN],
        lately_days=roll_calls.LATELY_DAYS,
        backup_problem=visitor(request).is_superuser and Upkeep.objects.values_list("problem", flat=True).first(),
        paused=herd.recognizers.exclude(paused_reason=""),
        has_findings=inquiries.has_findings(herd),
        animal_count=present.count(),
        without_photos=present.exclude(Exists(Gallery.objects.filter(animal=OuterRef("pk")))).count(),
        working=working,
        needing_boxes=traits_needing_boxes(herd),
        retraining_due=[due for trait in herd.traits if (due := retrainings.due(herd, trait))],
        is_stalled=working and queue.is_stalled(),
        batches=herd.batches.uploaded()[:4],
        latest=results.detailed(herd.sightings.filter(status__in=NAMED))[:12],
    )


def new_herd(request: HttpRequest) -> HttpResponse:
    access.require_owner(visitor(request))
    herd = last_herd(request)
    form = HerdForm(request.POST or None, initial={"time_zone": herd.time_zone if herd else "UTC"})
    if form.is_valid():
        return redirect("home", form.save().pk)
    return show(request, herd, "form.html", form=form, title="New herd")


@herd_view(Role.MANAGER)
def settings(request: HttpRequest, herd: Herd) -> HttpResponse:
    is_about_member = "username" in request.POST
    # A copy, because a form writes even refused values to its instance.
    form = HerdForm(None if is_about_member else request.POST or None, instance=Herd.objects.get(pk=herd.pk))
    member_form = MemberForm(request.POST if is_about_member else None)
    if form.is_valid():
        form.save()
        messages.success(request, "The settings are saved.")
        return redirect("herd-settings", herd.pk)
    if member_form.is_valid():
        try:
            messages.success(request, f"{accounts.add_member(herd, **member_form.cleaned_data)} is now a member.")
            return redirect("herd-settings", herd.pk)
        except Refused as refusal:
            member_form.add_error(None, str(refusal))
    members = herd.memberships.select_related("user").order_by("user__username")
    return show(request, herd, "herds/settings.html", form=form, member_form=member_form, members=members, roles=Role)


@require_POST
@herd_view(Role.MANAGER)
def change_member(request: HttpRequest, herd: Herd, user_id: int) -> HttpResponse:
    membership = get_object_or_404(herd.memberships, user=user_id)
    if "remove" in request.POST:
        accounts.remove_member(membership)
        messages.success(request, f"{membership.user} is no longer a member.")
    elif "reset" in request.POST:
        with showing_refusals(request):
            password = accounts.reset_password(membership.user, visitor(request))
            reply = show(request, herd, "herds/password.html", member=membership.user, password=password)
            add_never_cache_headers(reply)
            return reply
    elif (role := request.POST.get("role", "")) in Role.values:
        accounts.set_role(herd, membership.user, role)
        messages.success(request, f"{membership.user} now has the {role} role.")
    return redirect("start") if membership.user == request.user else redirect("herd-settings", herd.pk)


@require_POST
@herd_view(Role.MANAGER)
def resume_matching(request: HttpRequest, herd: Herd, recognizer_id: int) -> HttpResponse:
    spot_checks.resume(get_object_or_404(herd.recognizers, pk=recognizer_id))
    messages.success(request, "Automatic matching goes on.")
    return redirect("home", herd.pk)
