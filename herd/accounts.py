"""The first account, members and API tokens."""

import hashlib
import secrets

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.crypto import constant_time_compare, get_random_string, salted_hmac

from herd import access
from herd.errors import Refused
from herd.models import Herd, Membership, Role, Token, User


def setup_key() -> str | None:
    """The secret in the link that makes the first account. There is none once that account exists."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("herdid.setup", "first account", algorithm="sha256").hexdigest()[:32]


def is_setup_key(key: str) -> bool:
    expected = setup_key()
    return expected is not None and constant_time_compare(key, expected)


@transaction.atomic
def create_owner(user: User) -> None:
    list(Herd.objects.select_for_update())  # two people may hold the link
    if setup_key() is None:
        raise Refused("The first account has been made already.")
    user.is_superuser = True
    user.save()


def set_role(herd: Herd, user: User, role: str) -> None:
    Membership.objects.update_or_create(herd=herd, user=user, defaults={"role": role})


@transaction.atomic
def add_member(herd: Herd, username: str, password: str, role: str) -> User:
    """With a password this makes the account. Without one, the account must exist."""
    user = User.objects.filter(username__iexact=username).first()
    if user and password:
        raise Refused(f"{user} has an account already. Leave the password empty to add them.")
    if not user and not password:
        raise Refused(f"{username} has no account yet. Give them a password.")
    user = user or User.objects.create_user(username, password=password)
    set_role(herd, user, role)
    return user


@transaction.atomic
def remove_member(membership: Membership) -> None:
    """Tokens reach only their member's herds. With the last herd they go, or joining again would revive them."""
    user = membership.user
    membership.delete()
    if not (user.is_superuser or user.memberships.exists()):
        user.tokens.all().delete()


def reset_password(user: User, by: User | None) -> str:
    """Returns a new one to hand over. It also signs the account out everywhere. `by` is None for the operator."""
    if not user.has_usable_password():
        raise Refused(f"{user} is for programs only, and has no password.")
    if by and not by.is_superuser:  # or a manager could take over an account that reaches other herds
        elsewhere = user.memberships.exclude(herd__in=access.managed_by(by))
        if user.is_superuser or elsewhere.exists():
            raise Refused(f"{user} also works in other herds. Ask the owner of this HerdID to reset it.")
    password = "-".join(get_random_string(4, "abcdefghjkmnpqrstuvwxyz23456789") for _ in range(4))
    user.set_password(password)
    user.save(update_fields=["password"])
    return password


def api_manager(herd: Herd, name: str) -> User:
    """A manager who has tokens and no password."""
    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        user = User(username=name)
        user.set_unusable_password()
        try:
            user.full_clean()
        except ValidationError as error:
            raise Refused("Name it with up to 150 letters, digits and @ . + - _ only.") from error
        user.save()
    elif user.has_usable_password():
        raise Refused(f"{user} is a person's account. Choose another name, or sign in and make a token there.")
    set_role(herd, user, Role.MANAGER)
    return user


def issue_token(user: User, name: str, is_read_only: bool = False) -> str:
    secret = f"herdid_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, name=name, sha256=_digest(secret), is_read_only=is_read_only)
    return secret


def find_token(secret: str) -> Token | None:
    return Token.objects.select_related("user").filter(sha256=_digest(secret), user__is_active=True).first()


def _digest(secret: str) -> str:
    # 256 random bits need no slow hash.
    return hashlib.sha256(secret.encode()).hexdigest()
