import pytest

from herd import accounts
from herd.errors import Refused
from herd.models import Herd, Role, Token, User

ACCOUNT = {"username": "Ann", "password1": "hay-bale-42", "password2": "hay-bale-42"}


def test_the_setup_link_works_once(herd, client):
    link = f"/setup/{accounts.setup_key()}/"
    client.post("/setup/guessed/", ACCOUNT)
    assert not User.objects.exists()
    client.post(link, ACCOUNT)
    client.post(link, ACCOUNT | {"username": "bob"})
    assert [(user.username, user.is_superuser) for user in User.objects.all()] == [("Ann", True)]


def test_an_api_manager_does_not_use_up_the_setup_link(herd):
    accounts.api_manager(herd, "robot")
    assert accounts.setup_key()


def test_signing_in_ignores_the_case_of_the_name(herd, client):
    User.objects.create_user("ann", password="hay-bale-42")
    assert client.post("/login/", {"username": "Ann", "password": "hay-bale-42"}).status_code == 302


def test_tokens_are_stored_hashed_and_can_be_revoked(api, manager, browser_of):
    secret, token = api.defaults["HTTP_AUTHORIZATION"].split()[1], Token.objects.get()
    assert secret not in str(vars(token))
    assert api.get("/api/v1/herds/").status_code == 200
    browser_of(manager).post(f"/account/tokens/{token.pk}/revoke/")
    assert api.get("/api/v1/herds/").status_code == 401


def test_neither_a_token_nor_a_new_member_takes_over_a_persons_account(herd):
    ann = User.objects.create_user("ann", password="hay-bale-42")
    with pytest.raises(Refused, match="person's account"):
        accounts.api_manager(herd, "Ann")
    with pytest.raises(Refused, match="already"):
        accounts.add_member(herd, "ANN", "another-one-7", "viewer")
    assert User.objects.get(pk=ann.pk).check_password("hay-bale-42")


def test_a_manager_resets_only_passwords_that_reach_no_further_than_their_own(herd, manager):
    hand = accounts.add_member(herd, "hand", "hay-bale-42", Role.VIEWER)
    password = accounts.reset_password(hand, manager)
    assert User.objects.get(pk=hand.pk).check_password(password)
    accounts.set_role(Herd.objects.create(name="Elsewhere"), hand, Role.VIEWER)
    owner = User.objects.create_superuser("owner", password="hay-bale-42")
    for protected in (hand, owner):
        with pytest.raises(Refused, match="other herds"):
            accounts.reset_password(protected, manager)
    assert accounts.reset_password(hand, owner) != password
