from herd.models.animals import Animal, Event, Group, Tag
from herd.models.herds import Herd, Membership, Role, Token, Trait, User, default_traits
from herd.models.media import Batch, BatchItem, Media

__all__ = [
    "Animal",
    "Batch",
    "BatchItem",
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
