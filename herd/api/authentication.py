from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from herd import accounts
from herd.models import Token, User


class BearerTokenAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        found = super().authenticate(request)
        if found and found[1].is_read_only and request.method not in SAFE_METHODS:
            raise PermissionDenied("This token can only read.")
        return found

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        if token := accounts.find_token(key):
            return token.user, token
        raise AuthenticationFailed("This token is not valid. It may have been revoked.")


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = BearerTokenAuthentication
    name = "bearerToken"

    def get_security_definition(self, auto_schema: object) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer"}
