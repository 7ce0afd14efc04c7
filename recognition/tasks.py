import gc
import subprocess
import sys
import time
from typing import Any

from celery.signals import worker_init

from herd.models import Herd
from herdid.celery import app
from recognition import queue

USUAL_TURN, LONGEST_TURN = 0.3, 2 * 3600  # seconds


@worker_init.connect
def load_before_forking(sender: Any, **_: Any) -> None:
    """The children then share torch's memory and its seconds of loading. None of it starts a thread or CUDA."""
    if "celery" in sender.app.amqp.queues.consume_from:
        import django

        django.setup()
        import recognition.worker.steps  # noqa: F401

        gc.freeze()  # or each child's collections would go through it all, and copy it


@app.task(time_limit=3 * 3600)  # the first task may download weights over a barn's connection
def advance(herd_id: int) -> None:
    """Does a little of a herd's waiting work, then queues up again behind the other herds."""
    from recognition.worker import footage
    from recognition.worker.steps import step

    queue.note_awake(herd_id)
    began = time.monotonic()
    try:
        while (did_work := step(Herd.objects.get(pk=herd_id))) and time.monotonic() - began < LONGEST_TURN:
            if footage.is_busy():  # a video stays with this process, which lets other herds by meanwhile
                for other in Herd.objects.filter(pk__in=queue.waiting_jobs().values("herd")).exclude(pk=herd_id):
                    step(other)
            elif time.monotonic() - began > USUAL_TURN:
                break
    finally:
        footage.let_go()
    if did_work:
        queue.wake(herd_id)


@app.task
def train(training_id: int) -> None:
    """In a process of its own, which may have children and gives all its memory back."""
    if queue.unattended_trainings().filter(pk=training_id).exists():
        subprocess.run([sys.executable, "-m", "django", "run_training", str(training_id)], check=True)
