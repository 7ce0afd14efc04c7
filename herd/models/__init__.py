from herd.models.animals import Animal, Event, Group, Tag
from herd.models.herds import BOXED_CHOICES, BOXED_TRAITS, Herd, Membership, Role, Token, Trait, User, default_traits
from herd.models.media import Batch, BatchItem, Camera, Media

__all__ = [
    "BOXED_CHOICES",
    "BOXED_TRAITS",
    "Animal",
    "Batch",
    "BatchItem",
    "Camera",
    "Event",
    "Group",
    "Herd",
    "Media",
    "Membership",
    "Role",
    "Tag",
    "Token",
    "Trait",
    "User",
    "default_traits",
]
