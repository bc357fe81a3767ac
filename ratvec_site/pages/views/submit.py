"""The form that starts a job."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from classifier import starter
from classifier.errors import InputError
from classifier.reading import limits
from ratvec_site.accounts.callers import Caller
from ratvec_site.catalogue import upkeep
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.jobs import submission
from ratvec_site.middleware import problem
from ratvec_site.pages.forms import SubmitForm
from ratvec_site.pages.views.guards import for_the_admitted, session_has_ended

SIGNED_OUT = "You were signed out, so no job was made. Sign in again in another tab, and then press Classify."


@require_http_methods(["GET", "HEAD", "POST"])
@for_the_admitted
def submit_page(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _submit(request)
    initial = {"model": request.GET.get("model", "")}
    if "example" in request.GET:
        initial |= {"sequences": starter.EXAMPLE.read_text(), "name": "Example"}
    return _page(request, SubmitForm(initial=initial))


def _submit(request: HttpRequest) -> HttpResponse:
    form = SubmitForm(request.POST, request.FILES)
    by_script = request.headers.get("Accept") == "application/json"
    status, retry_after = 400, None
    if session_has_ended(request):  # An anonymous job would be open to anyone with its link.
        form.add_error(None, SIGNED_OUT)
        status = 403
    elif form.is_valid():
        try:
            job = submission.submit(Caller.of(request, remember=True), form.uploads, **form.options)
            return JsonResponse({"location": job.get_absolute_url()}) if by_script else redirect(job)
        except InputError as error:
            form.add_error(None, str(error))
            status, retry_after = getattr(error, "status", 400), getattr(error, "retry_after", None)
    return problem(status, form.refusal, retry_after) if by_script else _page(request, form, status)


def _page(request: HttpRequest, form: SubmitForm, status: int = 200) -> HttpResponse:
    offered = list(ModelVersion.objects.filter(retired=False))
    asked = (version for version in offered if form["model"].value() in (str(version), version.name))
    chosen = next(asked, offered[0] if offered else None)
    context = {
        "form": form,
        "refusal": form.refusal,
        "versions": offered,
        "chosen": chosen,
        "build": upkeep.awaited_build(chosen),
        "signed_out": SIGNED_OUT,
        "limits": limits,
        "max_gigabytes": f"{limits.MAX_BYTES / 1e9:g}",
        "max_paste": settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        "keep_days": settings.KEEP_JOBS.days,
    }
    return render(request, "submit.html", context, status=status)
