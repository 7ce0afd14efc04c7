from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

from herd import limits

FORM_OVERHEAD_BYTES = 100_000
DATASET_PATH = "/api/v1/datasets/import/"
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
