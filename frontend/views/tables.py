"""Spreadsheets and the roll call."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode

from frontend.record_forms import RollCallForm
from frontend.views.pages import herd_view, page_of, refusal_of, show, showing_refusals, visitor
from herd import access, limits
from herd.errors import Refused
from herd.models import Herd, Role
from herd.sheets.cells import AmbiguousDates
from recognition import lives, review
from recognition.roll_calls import RollCall

RESULT_LABELS = {"missing": "Missing", "stray": "Do not belong", "seen": "Seen"}


@herd_view(Role.VIEWER)
def spreadsheets(request: HttpRequest, herd: Herd) -> HttpResponse:
    """The chosen file stays in the form, and is sent once for the preview and once to import."""
    if request.method != "POST":
        return show(request, herd, "animals/spreadsheets.html")
    access.require(visitor(request), herd, Role.MANAGER)
    dates = request.POST.get("dates", "")
    context: dict[str, Any] = {"herd": herd, "dates": dates}
    try:
        if "file" not in request.FILES:
            raise Refused("Choose a file.")
        context["result"] = lives.import_animals(
            herd,
            request.FILES.getlist("file")[0].read(limits.SHEET_BYTES + 1),
            by=visitor(request),
            day_first={"day-first": True, "month-first": False}.get(dates),
            dry_run="sure" not in request.POST,
        )
    except Refused as refusal:
        context |= {"refusal": refusal, "asks_for_dates": isinstance(refusal, AmbiguousDates)}
    return render(request, "animals/imported.html", context)


@herd_view(Role.VIEWER)
def roll_call(request: HttpRequest, herd: Herd) -> HttpResponse:
    form, called, given = RollCallForm(request.GET, herd=herd), RollCall.of(herd), {}
    with showing_refusals(request):
        if not form.is_valid():
            raise refusal_of(form)
        called, given = RollCall.of(herd, **form.cleaned_data), form.cleaned_data
    lists = called.lists()
    counts = {name: listed.count() for name, listed in lists.items()}
    result = (
        request.GET.get("show", "")
        if request.GET.get("show") in lists
        else max(counts, key=lambda name: counts[name] > 0)
    )
    page = page_of(request, lists[result], 60, counts[result])
    query = {"herd": herd.pk} | {name: getattr(value, "pk", value) for name, value in given.items() if value}
    return show(
        request,
        herd,
        "animals/roll_call.html",
        form=form,
        called=called,
        result=result,
        tabs=[(name, label, counts[name]) for name, label in RESULT_LABELS.items()],
        page=page,
        covers=review.covers(page),
        query=urlencode(query),
    )
