"""Sending the emails that ended jobs have left."""

import logging
import smtplib
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from ratvec_site.accounts import mail
from ratvec_site.database import hang_up
from ratvec_site.jobs.models import Job, Notice, Status
from ratvec_site.leases import State

FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=5), timedelta(hours=1)

logger = logging.getLogger(__name__)


def due() -> QuerySet[Notice]:
    # One that is due later than any pause was put off before the clock was set back.
    in_time = Q(due_at__lte=Now()) | Q(due_at__gt=Now() + LONGEST_PAUSE)
    return Notice.objects.filter(in_time, state=State.WAITING).order_by("pk")


def send_due(site: str) -> None:
    """`site` is the service's address, if it is known. Any number of workers may do this at once."""
    try:
        while notice := due().select_related("job__owner").first():
            if notice.claim():
                with notice.heartbeat():
                    _send(notice, site)
    finally:
        hang_up()


def _send(notice: Notice, site: str) -> None:
    job = notice.job
    if not (job.owner and mail.wanted(job.owner)) or job.status != notice.status:  # Retried or deleted since.
        notice.update_if_held(state=State.CANCELLED)
        return
    # A crash between sending and noting it repeats the email. By this id, mail programs show it once.
    domain = settings.DEFAULT_FROM_EMAIL.rpartition("@")[2].rstrip(">")
    headers = {"Message-ID": f"<{notice.key}@{domain}>", "Auto-Submitted": "auto-generated"}
    subject = f"RatVec job {job.status}: {job.name}".removesuffix(": ")
    try:
        with get_connection() as server:
            server.send_messages(
                [EmailMessage(subject, _body(job, site), to=[job.owner.email], headers=headers)]
            )
            notice.update_if_held(state=State.DONE)
    except (OSError, ValueError) as error:
        logger.warning("%s was not sent: %s", notice, error)
        if _is_final(error):
            notice.update_if_held(state=State.FAILED)
        elif notice.update_if_held(
            due_at=Now() + min(FIRST_PAUSE * 2 ** min(notice.failures, 20), LONGEST_PAUSE)
        ):
            notice.lose(crashed=False)


def _is_final(error: Exception) -> bool:
    """The address itself is refused. Anything else, such as a wrong password, can still be mended."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return all(code >= 500 for code, _ in error.recipients.values())
    return not isinstance(error, OSError)


def _body(job: Job, site: str) -> str:
    outcome = job.error or "It was cancelled, and can be retried."
    if job.status == Status.FINISHED:
        outcome = f"{job.assigned:,} assigned, {job.unassigned:,} unassigned, {job.skipped:,} skipped."
    paragraphs = [
        outcome,
        site + job.get_absolute_url() if site else "You can find it on the Jobs page.",
        f"It is kept until {job.expires_at:%Y-%m-%d}." if job.expires_at else "",
        "You asked for these emails on your Account page, and can stop them there.",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"
