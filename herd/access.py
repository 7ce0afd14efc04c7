"""Who may see and do what. Pages, API and media files all ask here."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from herd.models import Herd, Role, User


def herds_of(user: User) -> QuerySet[Herd]:
    return Herd.objects.all() if user.is_superuser else Herd.objects.filter(memberships__user=user)


def managed_by(user: User) -> QuerySet[Herd]:
    return (
        Herd.objects.all()
        if user.is_superuser
        else Herd.objects.filter(memberships__user=user, memberships__role=Role.MANAGER)
    )


def role_in(herd: Herd, user: User) -> str | None:
    if user.is_superuser:
        return Role.MANAGER
    return herd.memberships.filter(user=user).values_list("role", flat=True).first()


def allows(role: str | None, needed: str) -> bool:
    return role is not None and Role.values.index(role) >= Role.values.index(needed)


def require(user: User, herd: Herd, needed: str) -> None:
    if not allows(role_in(herd, user), needed):
        raise PermissionDenied(f"This needs the {needed} role in {herd}.")


def require_owner(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only the account that set HerdID up can do this.")
