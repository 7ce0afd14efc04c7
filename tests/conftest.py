import pytest
from django.test import Client
from hypothesis import settings as hypothesis_settings

from herd import accounts, throttle
from herd.models import Role, User
from tests.farm import Farm, hill_farm
from tests.processes import Site

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def quick_passwords(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture(autouse=True)
def no_requests_counted():
    throttle.REQUESTS.refill("127.0.0.1")


@pytest.fixture
def herd(db):
    return hill_farm()


@pytest.fixture
def farm(herd):
    return Farm(herd)


@pytest.fixture
def member(herd):
    def make(role, of=herd):
        user, _ = User.objects.get_or_create(username=f"{role}{of.pk}")
        accounts.set_role(of, user, role)
        return user

    return make


@pytest.fixture
def manager(member):
    return member(Role.MANAGER)


@pytest.fixture
def browser_of():
    def sign_in(user):
        client = Client()
        client.force_login(user)
        return client

    return sign_in


@pytest.fixture
def api(manager):
    return Client(headers={"Authorization": f"Bearer {accounts.issue_token(manager, 'tests')}"})


@pytest.fixture
def site(tmp_path):
    """A separate installation, driven through the real command."""
    with Site(tmp_path / "data folder") as site:
        yield site
