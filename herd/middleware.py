from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

from herd import limits
from herd.photos import TOO_LARGE

FORM_OVERHEAD_BYTES = 100_000
Handler = Callable[[HttpRequest], HttpResponse]


def refuse_oversized_requests(get_response: Handler) -> Handler:
    """Django would write an upload of any size to disk before a view could look at it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = str(request.META.get("CONTENT_LENGTH", ""))
        if length.isdecimal() and int(length) > limits.FILE_BYTES + FORM_OVERHEAD_BYTES:
            return JsonResponse({"detail": TOO_LARGE}, status=413)
        return get_response(request)

    return middleware
