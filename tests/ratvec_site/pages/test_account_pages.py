import pytest

from ratvec_site.accounts import tokens


@pytest.mark.parametrize("url", ["/", "/jobs/", "/models/", "/models/small/1/", "/account/", "/admin/"])
def test_a_closed_service_sends_strangers_to_the_throttled_sign_in(client, model, settings, url):
    settings.SIGN_IN_REQUIRED = True
    assert client.get(url, follow=True).request["PATH_INFO"] == "/account/sign-in/"


def test_guessing_passwords_gets_429(client, alice):
    answers = [client.post("/account/sign-in/", {"username": "alice", "password": "guess"}) for _ in range(6)]
    assert [answer.status_code for answer in answers] == [200] * 5 + [429]
    assert "Too many failed sign-ins" in answers[-1].text


def test_the_admins_own_sign_in_takes_no_password(client, admin_user):
    client.post("/admin/login/", {"username": "admin", "password": "password"})
    assert "_auth_user_id" not in client.session


def test_a_user_who_is_not_staff_is_refused_the_admin(client, alice):
    client.force_login(alice)
    assert client.get("/admin/", follow=True).status_code == 403


def test_a_token_is_shown_once_and_only_its_user_revokes_it(client, alice, bob):
    client.force_login(alice)
    created = client.post("/account/", {"name": "Pipeline"})
    secret, revoke = created.context["secret"], f"/account/tokens/{alice.tokens.get().pk}/revoke/"
    assert secret in created.text
    assert "no-store" in created["Cache-Control"]
    assert secret not in client.get("/account/").text
    client.force_login(bob)
    assert "You have no such token" in client.post(revoke, follow=True).text
    assert tokens.authenticate(secret) == alice
    client.force_login(alice)
    client.post(revoke)
    assert tokens.authenticate(secret) is None
