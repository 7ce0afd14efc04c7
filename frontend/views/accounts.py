from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from frontend.forms import LoginForm, OwnerForm, TokenForm
from frontend.views.pages import last_herd, show, visitor
from herd import accounts
from herd.errors import Refused


class Login(LoginView):
    template_name = "accounts/login.html"
    form_class = LoginForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(needs_setup=accounts.setup_key() is not None, **kwargs)


@login_not_required
def setup(request: HttpRequest, key: str) -> HttpResponse:
    if not accounts.is_setup_key(key):
        messages.error(request, "That link has been used, or is incomplete.")
        return redirect("login")
    form = OwnerForm(request.POST or None)
    if form.is_valid():
        owner = form.save(commit=False)
        try:
            accounts.create_owner(owner)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            login(request, owner)
            return redirect("start")
    return render(request, "accounts/setup.html", {"form": form})


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        secret, form = accounts.issue_token(visitor(request), **form.cleaned_data), TokenForm()
    tokens = visitor(request).tokens.order_by("created_at")
    return show(request, last_herd(request), "accounts/account.html", form=form, secret=secret, tokens=tokens)


def change_password(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(visitor(request), request.POST or None)
    form.fields["new_password1"].help_text = form.fields["new_password2"].help_text = ""
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("account")
    return show(request, last_herd(request), "form.html", form=form, title="Change your password")


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    get_object_or_404(visitor(request).tokens, pk=token_id).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")
