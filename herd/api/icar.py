"""Animals and their movements in ICAR's Animal Data Exchange format, version 1.3. Read only."""

from datetime import UTC, date, datetime, time
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce
from django.http import Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from herd import access
from herd.api.access import caller
from herd.api.conventions import Pagination
from herd.errors import Conflict, Refused
from herd.models import Animal, Event, Herd

Resource = dict[str, Any]
COLLECTIONS = ["animals", "births", "arrivals", "departures", "deaths"]
OWN_HERD_SCHEME = "herdid.herd"
_SPECIES = {"cattle": "Cattle", "pigs": "Pig", "sheep": "Sheep", "goats": "Goat", "horses": "Horse"}
_GENDERS = {"female": "Female", "male": "Male", "castrated": "MaleNeuter", "": "Unknown"}
_STATUSES = {"present": "Alive", "departed": "OffFarm", "dead": "Dead"}
_PERIOD = {"meta-modified-from": "gte", "meta-modified-to": "lt"}


class IcarPagination(Pagination):
    page_query_param, page_size_query_param = "currentPage", "pageSize"

    def get_paginated_response(self, data: Any) -> Response:
        assert self.page is not None
        paginator, links = self.page.paginator, {"next": self.get_next_link(), "prev": self.get_previous_link()}
        view = {
            "totalItems": paginator.count,
            "totalPages": paginator.num_pages,
            "pageSize": paginator.per_page,
            "currentPage": self.page.number,
        }
        return Response({"view": view | {name: link for name, link in links.items() if link}, "member": data})


_PAGING = [OpenApiParameter(name, int) for name in ("currentPage", "pageSize")]


class LocationsView(GenericAPIView):
    pagination_class = IcarPagination

    @extend_schema(operation_id="icar_locations", parameters=_PAGING, responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """Your herds, as an icarLocationCollection."""
        herds = self.paginate_queryset(access.herds_of(caller(request))) or []
        return self.get_paginated_response(
            [
                {
                    "resourceType": "icarLocationResource",
                    "identifier": _locations(herd)[0],
                    "alternativeIdentifiers": _locations(herd)[1:],
                    "name": herd.name,
                    "timeZoneId": herd.time_zone,
                }
                for herd in herds
            ]
        )


class CollectionView(GenericAPIView):
    pagination_class = IcarPagination

    @extend_schema(
        parameters=[*_PAGING, *(OpenApiParameter(name, OpenApiTypes.DATETIME) for name in _PERIOD)],
        responses=OpenApiTypes.OBJECT,
    )
    def get(self, request: Request, scheme: str, location: str, collection: str) -> Response:
        """In the standard's own format. A holding number may hold slashes, escaped or not."""
        named = {"scheme": scheme, "id": location}
        herds = [herd for herd in access.herds_of(caller(request)) if named in _locations(herd)]
        if not herds:
            raise Http404
        if len(herds) > 1:
            raise Conflict(f"Several herds have that holding number. Name one in the scheme {OWN_HERD_SCHEME}.")
        if (herd := herds[0]).species not in _SPECIES:
            raise Refused("ICAR has no code for this herd's species.")
        if collection in ("animals", "births"):
            animals = herd.animals.select_related("dam", "sire").order_by("created_at", "id")
            if collection == "animals":
                return self.get_paginated_response([_animal(herd, each) for each in self._page(animals)])
            births = self._page(_born_here(herd, animals))
            return self.get_paginated_response([_birth(herd, each) for each in births])
        events = Event.with_deleted.filter(herd=herd, kind=collection.removesuffix("s"), animal__deleted_at=None)
        events = (
            events.annotate(changed_at=Coalesce("deleted_at", "created_at")).select_related("animal").order_by("id")
        )
        if "meta-modified-from" not in request.query_params:  # only a client that keeps a copy needs the deletions
            events = events.filter(deleted_at=None)
        return self.get_paginated_response([_movement(herd, each) for each in self._page(events)])

    def _page(self, records: QuerySet[Any]) -> list[Any]:
        for name, comparison in _PERIOD.items():
            if given := self.request.query_params.get(name):
                records = records.filter(
                    **{f"changed_at__{comparison}": serializers.DateTimeField().run_validation(given)}
                )
        return list(self.paginate_queryset(records) or [])


def _born_here(herd: Herd, animals: QuerySet[Animal]) -> QuerySet[Animal]:
    """Those with a birth date that did not arrive from elsewhere."""
    own = Event.objects.filter(herd=herd, animal=OuterRef("animal"))
    is_return = Exists(own.filter(kind=Event.Kind.DEPARTURE, date__lte=OuterRef("date")))
    bought = Event.objects.filter(~is_return, herd=herd, kind=Event.Kind.ARRIVAL, animal=OuterRef("pk"))
    return animals.filter(~Exists(bought), birth_date__isnull=False)


def _locations(herd: Herd) -> list[Resource]:
    official = (
        [{"scheme": herd.holding_scheme, "id": herd.holding_id}] if herd.holding_scheme and herd.holding_id else []
    )
    return [*official, {"scheme": OWN_HERD_SCHEME, "id": str(herd.pk)}]


def _identifiers(animal: Animal) -> list[Resource]:
    ids = {"std.iso.11785": animal.eid, "herdid.animal": str(animal.pk), "herdid.official": animal.official_id}
    return [{"scheme": scheme, "id": value} for scheme, value in ids.items() if value]


def _noon(day: date) -> str:
    """The standard has only moments. This one is on that day nearly everywhere."""
    return datetime.combine(day, time(12), UTC).isoformat().replace("+00:00", "Z")


def _resource(kind: str, herd: Herd, source_id: object, record: Any) -> Resource:
    meta = {"source": "herdid", "sourceId": str(source_id), "modified": record.changed_at, "created": record.created_at}
    return {
        "resourceType": kind,
        "location": _locations(herd)[0],
        "meta": meta | {"isDeleted": bool(record.deleted_at)},
    }


def _animal(herd: Herd, animal: Animal) -> Resource:
    identifier, *others = _identifiers(animal)
    parents = [(animal.dam, animal.dam_given, "Female"), (animal.sire, animal.sire_given, "Male")]
    optional = {
        "name": animal.name,
        "birthDate": animal.birth_date and _noon(animal.birth_date),
        "primaryBreed": animal.breed and {"scheme": "herdid.breed", "id": animal.breed},
        "parentage": [
            {
                "parentOf": identifier,
                "gender": gender,
                "identifier": _identifiers(parent)[0] if parent else {"scheme": "herdid.tag", "id": given},
            }
            for parent, given, gender in parents
            if parent or given
        ],
    }
    return {
        **_resource("icarAnimalCoreResource", herd, animal.pk, animal),
        "identifier": identifier,
        "alternativeIdentifiers": others,
        "managementTag": animal.tag,
        "specie": _SPECIES[herd.species],
        "gender": _GENDERS[animal.sex],
        "status": _STATUSES[animal.status],
        **{name: value for name, value in optional.items() if value},
    }


def _birth(herd: Herd, animal: Animal) -> Resource:
    detail = _animal(herd, animal)
    return {
        **_resource("icarMovementBirthEventResource", herd, f"birth-{animal.pk}", animal),
        "id": f"birth-{animal.pk}",
        "animal": detail["identifier"],
        "eventDateTime": detail["birthDate"],
        "animalDetail": detail,
    }


def _movement(herd: Herd, event: Event) -> Resource:
    return {
        **_resource(f"icarMovement{event.kind.title()}EventResource", herd, event.pk, event),
        "id": str(event.pk),
        "animal": _identifiers(event.animal)[0],
        "eventDateTime": _noon(event.date),
        **({"remark": event.text} if event.text else {}),
    }
