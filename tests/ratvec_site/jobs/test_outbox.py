from datetime import timedelta

import pytest
from django.utils import timezone

from classifier.errors import InputError
from ratvec_site.accounts import mail
from ratvec_site.jobs import operations, outbox
from ratvec_site.jobs.models import Notice

SITE = "https://ratvec.example.org"


@pytest.fixture
def subscriber(settings, smtp, alice):
    settings.SENDS_MAIL, settings.EMAIL_BACKEND = True, "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", smtp.port
    alice.email = "alice@example.org"
    alice.save()
    mail.want(alice, True)
    return alice


def test_it_is_off_unless_set_up_and_needs_an_address(alice, settings):
    with pytest.raises(InputError, match="sends no email"):
        mail.want(alice, True)
    settings.SENDS_MAIL = True
    with pytest.raises(InputError, match="no email address"):
        mail.want(alice, True)


def test_only_an_account_that_asked_gets_one_email(subscriber, bob, submit, work, smtp):
    job = submit(user=subscriber, name="Résumé\r\nBcc: other@example.org")
    bob.email = "bob@example.org"
    submit(user=bob), submit()
    work()
    outbox.send_due(SITE)
    outbox.send_due(SITE)
    [(recipients, message)] = smtp.received
    assert recipients == ["alice@example.org"] and message["Subject"].strip().startswith(
        "RatVec job finished: Résumé"
    )
    assert f"{SITE}/jobs/{job.id}/" in message.get_content() and "5 assigned" in message.get_content()


@pytest.mark.parametrize(("refusal", "emails"), [("451 Later", 1), ("550 No such user", 0)])
def test_only_a_passing_refusal_is_tried_again(subscriber, submit, smtp, refusal, emails):
    operations.cancel(submit(user=subscriber))
    smtp.refusal = refusal
    outbox.send_due(SITE)
    smtp.refusal = None
    outbox.send_due(SITE)
    assert not smtp.received
    Notice.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    outbox.send_due(SITE)
    assert len(smtp.received) == emails


@pytest.mark.parametrize(
    "change", [operations.retry, operations.delete, lambda job: mail.want(job.owner, False)]
)
def test_an_email_that_no_longer_holds_is_dropped(subscriber, submit, smtp, change):
    operations.cancel(job := submit(user=subscriber))
    change(job)
    outbox.send_due(SITE)
    assert not smtp.received and not outbox.due().exists()
