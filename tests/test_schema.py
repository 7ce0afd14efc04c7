"""Throws generated requests at every operation of the API."""

import io

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

from herd import accounts, animals
from herd.models import Event
from herdid.commands.drawing import muzzle_photo
from recognition import answers, inquiries, lives, uploads
from recognition.models import Decision
from tests.test_access import film

CHECKS = [checks.not_a_server_error, checks.response_schema_conformance, checks.content_type_conformance]


@pytest.fixture
def application():
    for signal in (signals.request_started, signals.request_finished):  # the test's transaction must stay open
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def real_ids(farm, manager):
    """By collection or field name. Generated ids alone would hardly get past 404."""
    one, two = farm.enroll(1, 2)
    matched, stranger = farm.identify((1, 5), (8, 0))
    check = inquiries.start_check(one, "a.jpg", io.BytesIO(muzzle_photo(1, 6)), "", True, manager)
    farm.work()
    animals.update(one, group="North", dam_tag="2")
    lives.add_events([two], Event(kind="weight", date=farm.herd.day_of(), weight_kg=400), manager)
    action, recognizer = answers.answer([matched], manager, one), farm.herd.recognizers.get()
    camera, video, *_ = film(farm)
    records = {
        **{"camera": farm.herd.cameras.get(pk=camera), "video": farm.herd.media.get(pk=video)},
        **{"herd": farm.herd, "animal": one, "into": two, "looks_like": two, "sighting": stranger, "check": check},
        **{"batch": farm.herd.batches.first(), "action": action, "event": two.events.get(), "crop": matched.crop},
        **{"media": matched.media, "photo": matched.media, "decision": Decision.objects.first()},
        **{"recognizer": recognizer, "encoder": recognizer.encoder, "detector": recognizer.detector},
        **{"member": manager.memberships.get(), "group": farm.herd.groups.get(), "to": farm.herd},
    }
    return {name: record.pk if isinstance(record.pk, int) else str(record.pk) for name, record in records.items()}


def use_real_ids(case, ids):
    collection = case.path.split("/")[3]
    if "id" in (case.path_parameters or {}):
        case.path_parameters["id"] = next((pk for name, pk in ids.items() if collection.startswith(name)), 1)
    if "scheme" in (case.path_parameters or {}):
        case.path_parameters = {"scheme": "herdid.herd", "location": ids["herd"]}
    for fields in (case.query, case.body):
        for name in fields if isinstance(fields, dict) else ():
            if name in ids and name != "action":
                fields[name] = ids[name]
            elif name in ("animals", "sightings"):
                fields[name] = [ids[name[:-1]]]


def test_no_request_gives_a_server_error_or_a_reply_outside_the_schema(farm, manager, application, monkeypatch):
    monkeypatch.setattr(uploads, "CALLER_WAITS_SECONDS", 0)
    ids, headers = real_ids(farm, manager), {"Authorization": f"Bearer {accounts.issue_token(manager, 'tests')}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", application, headers=headers)
    operations, succeeded, failures = [each.ok() for each in schema.get_all_operations()], set(), []

    @settings(max_examples=20, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(data=st.data())
    def throw(operation, data):
        modes = [
            operation.as_strategy(generation_mode=mode) for mode in (GenerationMode.POSITIVE, GenerationMode.NEGATIVE)
        ]
        case = data.draw(st.one_of(modes))
        if data.draw(st.integers(0, 3)) < 3:
            use_real_ids(case, ids)
        with transaction.atomic():
            reply = case.call_and_validate(headers=headers, checks=CHECKS)
            transaction.set_rollback(True)
        if reply.status_code < 300:
            succeeded.add(operation.label)

    for operation in operations:
        try:
            throw(operation)
        except BaseException as failure:  # schemathesis groups its failures outside Exception
            if isinstance(failure, KeyboardInterrupt):
                raise
            failures.append(f"{operation.label}: {failure!r} {getattr(failure, 'exceptions', '')}"[:900])
    assert not failures, "\n\n".join(failures)
    assert len(succeeded) > 0.75 * len(operations)
