from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from recognition.worker import trainer


class Command(BaseCommand):
    help = "Runs one queued training. The training worker calls this."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("training_id", type=int)

    def handle(self, *args: Any, training_id: int, **options: Any) -> None:
        trainer.run(training_id)
