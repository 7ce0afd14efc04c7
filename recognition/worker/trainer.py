"""Runs one queued training, and records how it ended."""

import logging

from django.db import OperationalError
from django.db.models import F
from django.utils import timezone

from herd import storage
from herd.errors import Refused
from recognition import trainings
from recognition.locks import Lock, held
from recognition.models import ACTIVE, ModelVersion, Training
from recognition.vision.specs import WeightsUnavailable
from recognition.worker.lessons import Cancelled
from recognition.worker.retraining import EncoderLesson
from recognition.worker.teaching import DetectorLesson

MOST_ATTEMPTS = 3
logger = logging.getLogger(__name__)


def run(training_id: int) -> None:
    active, now = Training.objects.filter(pk=training_id, state__in=ACTIVE), timezone.now()
    with held(Lock.TRAINING, training_id) as is_ours:
        afresh = {"attempts": F("attempts") + 1, "progress": 0, "losses": [], "started_at": now, "changed_at": now}
        if not (is_ours and active.update(state=Training.State.RUNNING, **afresh)):
            return
        training = Training.objects.select_related("herd").get(pk=training_id)
        try:
            if training.attempts > MOST_ATTEMPTS:
                raise Refused("Training was interrupted several times. The computer may be short of memory.")
            (DetectorLesson if training.kind == ModelVersion.Kind.DETECTOR else EncoderLesson)(training).give()
        except Cancelled:
            pass
        except (Refused, WeightsUnavailable) as error:
            active.update(state=Training.State.FAILED, message=str(error))
        except OperationalError:  # it begins again once the database is back
            raise
        except Exception:
            logger.exception("Training %s failed", training_id)
            active.update(state=Training.State.FAILED, message="Training failed. See the trainer's log.")
        if given := training.options.get("weights"):
            storage.remove(trainings.given_weights(given))
