"""What a running site does by itself while the farm sleeps."""

from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from herd import pieces
from herd.errors import Refused
from herd.models import Herd
from recognition import inquiries, lives, retrainings
from recognition.models import ACTIVE, Recognizer
from recognition.vision.specs import DEFAULT_MINUTES

HOURS = range(1, 5)


def do_what_is_due() -> None:
    """Each thing at most once a night, so that what fails or is cancelled doesn't start again at once."""
    lives.erase_what_was_deleted()
    pieces.forget_abandoned()
    now = timezone.now()
    before_tonight = now - timedelta(hours=len(HOURS))
    for herd in Herd.objects.all():
        if now.astimezone(herd.zone).hour not in HOURS:
            continue
        for recognizer in herd.recognizers.all() if herd.retrains_at_night else ():
            if not retrainings.of_encoders(herd, recognizer.trait).filter(created_at__gt=before_tonight).exists():
                _retrain_if_due(recognizer)
        if not herd.trainings.filter(state__in=ACTIVE).exists():  # it would take a timed training's processor
            inquiries.start_check_up(herd.recognizers.exclude(checked_up_at__gt=before_tonight))


def _retrain_if_due(recognizer: Recognizer) -> None:
    herd, trait = recognizer.herd, recognizer.trait
    if retrainings.due(herd, trait):
        live = retrainings.of_encoders(herd, trait).filter(version=recognizer.encoder_id).first()
        minutes = max(DEFAULT_MINUTES, live.options["minutes"] if live else 0)  # with less, it would hardly win
        with suppress(Refused):  # a person got there first
            retrainings.start(herd, trait, minutes=minutes, is_automatic=True)
