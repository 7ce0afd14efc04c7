import errno
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from herd import limits, throttle
from herd.errors import DISK_FULL

FORM_OVERHEAD_BYTES = 100_000
DATASET_PATH = "/api/v1/datasets/import/"
# Boxes are placed by style attributes, and the zip library runs its workers from blobs.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; worker-src 'self' blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
Handler = Callable[[HttpRequest], HttpResponse]


def refuse_oversized_requests(get_response: Handler) -> Handler:
    """Django would write an upload of any size to disk before a view could look at it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = str(request.META.get("CONTENT_LENGTH", ""))
        most = limits.DATASET_BYTES if request.path_info == DATASET_PATH else limits.FILE_BYTES
        if length.isdecimal() and int(length) > most + FORM_OVERHEAD_BYTES:
            return JsonResponse({"detail": limits.too_large(most)}, status=413)
        return get_response(request)

    return middleware


def refuse_floods(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if throttle.REQUESTS.spend(throttle.address_of(request)):
            return get_response(request)
        detail = f"More than {limits.REQUESTS_PER_MINUTE:,} requests came in a minute. Wait a moment."
        return JsonResponse({"detail": detail}, status=429, headers={"Retry-After": "60"})

    return middleware


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


class ExplainFullDisk(MiddlewareMixin):
    def process_exception(self, _request: HttpRequest, error: Exception) -> HttpResponse | None:
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        return JsonResponse({"detail": DISK_FULL}, status=507) if is_full else None
