import subprocess
import sys

from herd.models import Herd
from herdid.celery import app
from recognition import queue
from recognition.locks import Lock, held


@app.task(time_limit=3600)  # the first task may download weights over a barn's connection
def advance(herd_id: int) -> None:
    """Does a little of a herd's waiting work, then queues up again behind the other herds."""
    from recognition.worker.steps import step  # torch loads in the worker's child, after the fork

    queue.note_awake(herd_id)
    with held(Lock.HERD_WORK, herd_id) as is_ours:
        did_work = is_ours and step(Herd.objects.get(pk=herd_id))
    if did_work:
        queue.wake(herd_id)


@app.task
def train(training_id: int) -> None:
    """In a process of its own, which may have children and gives all its memory back."""
    if queue.unattended_trainings().filter(pk=training_id).exists():
        subprocess.run([sys.executable, "-m", "django", "run_training", str(training_id)], check=True)
