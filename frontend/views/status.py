from urllib.parse import urlsplit

import segno
from django.conf import settings
from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from frontend.forms import UpkeepForm
from frontend.views.pages import last_herd, show, visitor
from herd import access
from herd.errors import Refused
from recognition.upkeep import schedule, status


def overview(request: HttpRequest) -> HttpResponse:
    access.require_owner(visitor(request))
    if (form := UpkeepForm(request.POST or None, initial=model_to_dict(schedule.current()))).is_valid():
        try:
            schedule.change(**form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, "Saved. What is due begins within a minute.")
            return redirect("status")
    address, herd = request.build_absolute_uri("/"), last_herd(request)
    if urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1"):
        address = settings.PHONE_ADDRESS
    code = address and segno.make_qr(address).svg_data_uri(scale=5)
    with timezone.override(herd.zone if herd else None):
        return show(request, herd, "accounts/status.html", now=status.now(), form=form, address=address, code=code)
