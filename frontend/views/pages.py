"""What every page shares: its herd, the visitor's role in it, and the navigation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, NamedTuple, cast

from django.contrib import messages
from django.core.paginator import Page
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme

from herd import access
from herd.errors import Refused
from herd.models import Herd, Role, User
from herd.paging import Pages
from recognition import review
from recognition.models import Action

View = Callable[..., HttpResponse]
LAST_HERD = "herd"


class Section(NamedTuple):
    page: str
    label: str
    icon: str
    role: str
    word: str  # in the names of its pages
    is_minor: bool = False  # on a phone it is in the menu


SECTIONS = [
    Section("home", "Home", "home", Role.VIEWER, "home"),
    Section("upload", "Upload", "camera", Role.MANAGER, "upload"),
    Section("review", "Review", "check", Role.ANNOTATOR, "review"),
    Section("animals", "Animals", "tag", Role.VIEWER, "animal"),
    Section("batches", "Batches", "stack", Role.VIEWER, "batch"),
    Section("roll-call", "Roll call", "list", Role.VIEWER, "roll-call", is_minor=True),
    Section("video-guide", "Video", "film", Role.MANAGER, "video", is_minor=True),
    Section("chute", "At the chute", "gate", Role.MANAGER, "chute", is_minor=True),
    Section("check-up", "Check-up", "warning", Role.ANNOTATOR, "check-up", is_minor=True),
    Section("actions", "Changes", "undo", Role.VIEWER, "actions", is_minor=True),
    Section("boxes", "Boxes", "box", Role.ANNOTATOR, "box", is_minor=True),
    Section("retraining", "Retraining", "rise", Role.VIEWER, "retraining", is_minor=True),
]


def visitor(request: HttpRequest) -> User:
    return cast(User, request.user)


def herd_view(role: str) -> Callable[[View], View]:
    """Hands the view its herd, if the visitor has that role there. To outsiders the herd doesn't exist."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, herd_id: int, **kwargs: Any) -> HttpResponse:
            herd = get_object_or_404(access.herds_of(visitor(request)), pk=herd_id)
            access.require(visitor(request), herd, role)
            if request.session.get(LAST_HERD) != herd.pk:
                request.session[LAST_HERD] = herd.pk
            with timezone.override(herd.zone):
                return view(request, herd, **kwargs)

        return checked

    return decorate


def last_herd(request: HttpRequest) -> Herd | None:
    herds = access.herds_of(visitor(request))
    return herds.filter(pk=request.session.get(LAST_HERD, 0)).first() or herds.first()


def show(request: HttpRequest, herd: Herd | None, template: str, status: int = 200, **context: Any) -> HttpResponse:
    role = access.role_in(herd, visitor(request)) if herd else None
    navigation = {
        "herd": herd,
        "herds": access.herds_of(visitor(request)),
        "sections": [section for section in SECTIONS if access.allows(role, section.role)],
        "can_review": access.allows(role, Role.ANNOTATOR),
        "can_manage": access.allows(role, Role.MANAGER),
        "to_review": herd and review.questions(review.waiting(herd)),
    }
    return render(request, template, navigation | context, status=status)


def page_of(request: HttpRequest, records: QuerySet, size: int, count: int | None = None) -> Page:
    pages = Pages(records, size)
    if count is not None:
        pages.count = count
    return pages.get_page(request.GET.get("page"))


def to_trait_page(page: str, herd: Herd, trait: str, /, **query: str) -> HttpResponse:
    return redirect(reverse(page, args=[herd.pk], query={"trait": trait, **query}))


def refusal_of(form: BaseForm) -> Refused:
    return Refused(" ".join(str(error) for errors in form.errors.values() for error in errors))


@contextmanager
def showing_refusals(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        messages.error(request, str(refusal))


def announce(request: HttpRequest, action: Action) -> None:
    """The message gets an undo button."""
    messages.success(request, action.summary, extra_tags=str(action.pk))


def back(request: HttpRequest, page: str, herd: Herd) -> HttpResponse:
    """To the page that the form names in `next`, or else to `page`."""
    named = request.POST.get("next", "")
    is_ours = named.startswith("/") and url_has_allowed_host_and_scheme(named, None)
    return HttpResponseRedirect(named if is_ours else reverse(page, args=[herd.pk]))
