"""Registering, finding and retagging animals."""

import unicodedata

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from herd import limits
from herd.errors import Conflict, Refused
from herd.models import Animal, FormerTag, Herd


class TagTaken(Conflict):
    def __init__(self, animal: Animal) -> None:
        super().__init__(f"The herd already has an animal with tag {animal.tag}.")
        self.animal = animal


def clean_tag(typed: str) -> str:
    """One spelling for a tag, however it was spaced, and however a file system composed its accents."""
    tag = unicodedata.normalize("NFC", " ".join(typed.split()))
    if not tag:
        raise Refused("Give the animal a tag.")
    if len(tag) > limits.TAG_LENGTH:
        raise Refused(f"A tag has at most {limits.TAG_LENGTH} characters.")
    if not tag.isprintable():
        raise Refused("A tag can't hold invisible characters.")
    return tag


def get_or_register(herd: Herd, tag: str, name: str = "") -> tuple[Animal, bool]:
    tag = clean_tag(tag)
    return Animal.objects.get_or_create(herd=herd, tag__iexact=tag, defaults={"tag": tag, "name": name})


def register(herd: Herd, tag: str, name: str = "") -> Animal:
    animal, is_new = get_or_register(herd, tag, name)
    if not is_new:
        raise TagTaken(animal)
    return animal


def update(animal: Animal, tag: str, name: str) -> Animal:
    """A replaced tag stays on record, so the animal can still be found by it."""
    tag = clean_tag(tag)
    try:
        with transaction.atomic():
            animal = Animal.objects.select_for_update(no_key=True).get(pk=animal.pk)
            if tag.upper() != animal.tag.upper():
                FormerTag.objects.create(animal=animal, tag=animal.tag)
            animal.tag, animal.name = tag, name
            animal.save()
    except IntegrityError as error:
        raise TagTaken(animal.herd.animals.get(tag__iexact=tag)) from error
    return animal


def search(animals: QuerySet[Animal], text: str) -> QuerySet[Animal]:
    text = unicodedata.normalize("NFC", text.replace("\0", "").strip())
    if not text:
        return animals
    once_wore_it = FormerTag.objects.filter(tag__icontains=text).values("animal")
    return animals.filter(Q(tag__icontains=text) | Q(name__icontains=text) | Q(pk__in=once_wore_it))
