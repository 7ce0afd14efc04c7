"""`herdid train` and `herdid roll-back`."""

from typing import Any

import click
from django.template.defaultfilters import pluralize

from herd.errors import Refused
from herd.models import Herd
from herdid.commands.runtime import Runtime, progress_bars
from herdid.services import programs
from recognition import queue, recognizers, reports, retrainings, trainings
from recognition.models import Job, Training


def train_detector(runtime: Runtime, herd: Herd, **options: Any) -> None:
    training = _watch(runtime, trainings.start(herd, **options))
    waiting = queue.waiting_jobs().filter(herd=herd, trait=training.trait).exclude(priority=Job.Priority.LABEL)
    if training.went_live and waiting.exists():
        click.echo(f"Looking at {waiting.count()} waiting photos.", err=True)
        runtime.installation.start(programs.worker())
        runtime.wait_until(lambda: not waiting.exists())
    if report := _announce(training):
        figures = (
            "precision {precision:.2f}, recall {recall:.2f}, AP50 {ap50:.2f}, AP75 {ap75:.2f}, AP50-95 {ap50_95:.2f}"
        )
        photos = report["photos"]
        click.echo(f"On {photos} photo{pluralize(photos)} that it had not seen: {figures.format(**report)}.")


def train_recognizer(runtime: Runtime, herd: Herd, **options: Any) -> None:
    training = _watch(runtime, retrainings.start(herd, **options))
    if training.went_live:
        runtime.installation.start(programs.worker())
        _wait_for_switch(runtime, herd, training.trait)
        training.refresh_from_db()
    if report := _announce(training):
        click.echo(f"{reports.summary(report)}\nThe model before it: {reports.headline(report['before'])}")
        click.echo(", ".join(f"{label} {report[name]:.3f}" for name, label in list(reports.EXPERT_FIGURES.items())[:4]))


def roll_back(runtime: Runtime, herd: Herd, trait: str) -> None:
    previous = retrainings.roll_back(herd, trait)
    _wait_for_switch(runtime, herd, trait)
    if recognizers.recognizer_for(herd, trait).encoder != previous:
        raise Refused(f"{previous} could not go live. See {programs.worker().log}.")
    click.echo(f"{previous} is live.")


def _watch(runtime: Runtime, training: Training) -> Training:
    with progress_bars() as progress:
        bar = progress.add_task("Training", total=100)

        def has_ended() -> bool:
            training.refresh_from_db()
            progress.update(bar, completed=int(100 * training.progress), description=training.stage or "Training")
            return not training.is_active

        try:
            runtime.wait_until(has_ended, pause=0.5)
        except KeyboardInterrupt:
            trainings.cancel(training)
            raise
    return training


def _wait_for_switch(runtime: Runtime, herd: Herd, trait: str) -> None:
    def is_settled() -> bool:
        live = recognizers.recognizer_for(herd, trait)
        is_busy = queue.waiting_jobs().filter(herd=herd).exists()  # matching again comes after every batch
        return live.next_encoder_id is None and (is_busy or not queue.stale_sightings(live).exists())

    runtime.wait_until(is_settled)


def _announce(training: Training) -> Any:
    """Returns its report, if it has one."""
    if training.state != Training.State.DONE:
        raise Refused(training.message)
    click.echo(training.message)
    return training.version and training.version.report
