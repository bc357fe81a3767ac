from datetime import timedelta

import pytest
from django.db.models import F
from django.urls import reverse

from classifier.errors import InputError
from ratvec_site.accounts import sign_in, tokens
from ratvec_site.accounts.callers import address_of
from ratvec_site.accounts.models import SignInAttempt, Token


def status_with(client, header):
    return client.get("/api/v1/jobs/", headers={"Authorization": header}).status_code


def test_a_token_is_stored_hashed_and_works_until_its_owner_revokes_it(client, alice, bob):
    token, secret = tokens.create(alice, "laptop")
    assert secret[7:-4] not in str(Token.objects.values().get())
    assert not tokens.revoke(bob, token.pk)
    assert status_with(client, f"Bearer {secret}") == 200
    assert tokens.revoke(alice, token.pk)
    assert status_with(client, f"Bearer {secret}") == 401


def test_a_repeated_request_makes_no_second_token(alice, bob):
    tokens.create(alice, "laptop"), tokens.create(bob, "laptop")
    with pytest.raises(InputError, match="already"):
        tokens.create(alice, "laptop")
    assert (tokens.revoke_all(alice), Token.objects.get().user) == (1, bob)


def test_a_deactivated_users_token_is_refused(client, alice):
    _, secret = tokens.create(alice, "laptop")
    alice.is_active = False
    alice.save()
    assert status_with(client, f"Bearer {secret}") == 401


@pytest.mark.parametrize("header", ["Bearer", "Bearer wrong", "Token wrong"])
def test_a_wrong_token_is_not_taken_as_anonymous(db, client, header):
    assert status_with(client, header) == 401


def attempt(client, password, address="127.0.0.1", name="alice"):
    return client.post(
        reverse("sign-in"), {"username": name, "password": password}, REMOTE_ADDR=address
    ).status_code


def test_guessing_is_stopped_for_a_while_without_locking_the_owner_out(client, alice):
    assert [attempt(client, "guess") for _ in range(6)] == [200] * 5 + [429]
    assert attempt(client, "alice's password") == 429
    assert attempt(client, "alice's password", address="127.0.0.2") == 302
    client.logout()
    SignInAttempt.objects.update(at=F("at") - timedelta(minutes=16))
    assert attempt(client, "alice's password") == 302


def test_only_a_new_password_lifts_a_lock_out(client, alice):
    for _ in range(5):
        attempt(client, "guess", name="Alice")
    alice.save()
    assert attempt(client, "alice's password") == 429
    alice.set_password("another")
    alice.save()
    assert attempt(client, "another") == 302


def test_guessing_across_names_or_addresses_is_stopped_too(client, alice, monkeypatch):
    monkeypatch.setattr(sign_in, "MAX_FOR_ADDRESS", 2)
    monkeypatch.setattr(sign_in, "MAX_FOR_NAME", 2)
    assert [attempt(client, "guess", name=name) for name in "abc"] == [200, 200, 429]
    assert [attempt(client, "guess", address=f"127.0.0.{host}") for host in "234"] == [200, 200, 429]


def test_only_a_proxy_is_believed_about_addresses(rf, settings):
    request = rf.get("/", headers={"X-Forwarded-For": "claimed, seen"})
    assert address_of(request) == "127.0.0.1"
    settings.BEHIND_PROXY = True
    assert address_of(request) == "seen"
