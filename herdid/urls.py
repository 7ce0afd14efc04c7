from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.urls import include, path

from recognition import queue


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    is_ready = queue.is_reachable()
    return JsonResponse({"ready": is_ready}, status=200 if is_ready else 503)


urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/v1/", include("recognition.api.urls")),
    path("api/v1/", include("annotation.api.urls")),
    path("", include("frontend.urls")),
]
