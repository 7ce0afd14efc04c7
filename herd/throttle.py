"""Counts attempts in Redis. While Redis is away nothing is counted, and people can go on working."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass

import redis
from django.conf import settings
from django.http import HttpRequest

from herd import limits
from herdid.celery import redis_client


@dataclass(frozen=True)
class Allowance:
    name: str
    most: int
    seconds: int

    def spend(self, who: str) -> bool:
        """Returns whether any was left."""
        try:
            with redis_client().pipeline() as steps:
                steps.set(self._key(who), 0, ex=self.seconds, nx=True)
                steps.incr(self._key(who))
                _, count = steps.execute()
        except redis.RedisError:
            return True
        return count <= self.most

    def refill(self, who: str) -> None:
        with suppress(redis.RedisError):
            redis_client().delete(self._key(who))

    def _key(self, who: str) -> str:
        return f"herdid:{self.name}:{hashlib.sha256(who.encode(errors='replace')).hexdigest()}"


REQUESTS = Allowance("requests", limits.REQUESTS_PER_MINUTE, 60)
# By account and address, so that a guesser can't lock its owner out. The wider two stop guessing from many sides.
SIGN_INS = Allowance("sign-ins", 10, 900)
SIGN_INS_PER_ADDRESS = Allowance("sign-ins-from", 200, 900)
SIGN_INS_PER_ACCOUNT = Allowance("sign-ins-as", 200, 900)


def address_of(request: HttpRequest) -> str:
    """Behind a proxy, the one that the proxy itself noted last."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.SECURE_PROXY_SSL_HEADER else ""
    return forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", "")


def may_sign_in(request: HttpRequest, username: str) -> bool:
    address, account = address_of(request), username.upper()
    return (
        SIGN_INS.spend(f"{address} {account}")
        and SIGN_INS_PER_ADDRESS.spend(address)
        and SIGN_INS_PER_ACCOUNT.spend(account)
    )


def note_signed_in(request: HttpRequest, username: str) -> None:
    SIGN_INS.refill(f"{address_of(request)} {username.upper()}")
