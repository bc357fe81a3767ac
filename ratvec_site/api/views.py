from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import FormParser, JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from classifier.output.formats import FORMATS
from classifier.output.writers.jsonl import as_object
from ratvec_site import turns
from ratvec_site.accounts.callers import Caller
from ratvec_site.api import serializers as shapes
from ratvec_site.api.comparison import ComparisonRows
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.jobs import access, operations, quotas, results, submission, waiting
from ratvec_site.jobs.table import Query
from ratvec_site.middleware import PROBLEM_TYPE


def documented(name: str, answers: dict[Any, Any], **more: Any) -> Callable[[Any], Any]:
    problems = {(status, PROBLEM_TYPE): shapes.ProblemSerializer for status in ("4XX", "5XX")}
    return extend_schema(operation_id=name, responses=answers | problems, **more)


def valid(shape: type[Serializer], data: Any) -> dict[str, Any]:
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


class View(APIView):
    http_method_names = ["get", "head", "post", "patch", "delete"]

    @property
    def caller(self) -> Caller:
        return Caller.of(self.request)

    def page_of(self, items: Any, show: Callable[[list[Any]], Any]) -> Response:
        pages = PageNumberPagination()
        pages.page_size = valid(shapes.PagingSerializer, self.request.query_params.dict())["page_size"]
        pages.invalid_page_message = "There is no page {page_number}."
        return pages.get_paginated_response(show(pages.paginate_queryset(items, self.request) or []))


class Jobs(View):
    parser_classes = [MultiPartParser, FormParser, JSONParser]

    @documented("listJobs", {200: shapes.paged(shapes.JobSerializer)}, parameters=[shapes.PagingSerializer])
    def get(self, request: Request) -> Response:
        """The caller's jobs, newest first. Without an account or a browser session there are none."""
        self.caller.admit()
        return self.page_of(
            access.jobs_of(self.caller), lambda jobs: shapes.JobSerializer(jobs, many=True).data
        )

    @documented(
        "submitJob",
        {202: shapes.JobWithSamplesSerializer},
        request={"multipart/form-data": shapes.SubmissionSerializer},
        parameters=[
            OpenApiParameter(
                "Idempotency-Key",
                location="header",
                description="Makes a retry safe: the same key gives the same job.",
            )
        ],
    )
    def post(self, request: Request) -> Response:
        """Queue files as one job, with a sample for each. If none can be used, the answer is 422."""
        self.caller.admit()  # Before the body is read.
        form = shapes.SubmissionSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        files, options = form.arguments()
        key = request.headers.get("Idempotency-Key", "")
        job = submission.submit(self.caller, files, **options, idempotency_key=key)
        return Response(
            shapes.JobWithSamplesSerializer(job).data,
            202,
            headers={"Location": reverse("api:job", args=[job.id])},
        )


class OneJob(View):
    @documented("getJob", {200: shapes.JobWithSamplesSerializer}, parameters=[shapes.WaitSerializer])
    def get(self, request: Request, id: UUID) -> Response:
        """A job's state. `wait` may answer early on a busy service, so ask again until the job has ended."""
        job = access.to_view(self.caller, id)
        if (seconds := valid(shapes.WaitSerializer, request.query_params.dict())["wait"]) and job.active:
            waiting.wait_for_end(job, seconds)
            job = access.to_view(self.caller, id)
        return Response(shapes.JobWithSamplesSerializer(job).data)

    @documented("renameJob", {200: shapes.JobWithSamplesSerializer}, request=shapes.NameSerializer)
    def patch(self, request: Request, id: UUID) -> Response:
        """Give the job another name."""
        job = access.to_change(self.caller, id)
        operations.rename(job, valid(shapes.NameSerializer, request.data)["name"])
        return Response(shapes.JobWithSamplesSerializer(job).data)

    @documented("deleteJob", {204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """Stop the job, and remove its sequences and results."""
        operations.delete(access.to_change(self.caller, id))
        return Response(status=204)


class Cancel(View):
    @documented("cancelJob", {200: shapes.JobWithSamplesSerializer}, request=None)
    def post(self, request: Request, id: UUID) -> Response:
        """Stop a queued or running job."""
        operations.cancel(job := access.to_change(self.caller, id))
        return Response(shapes.JobWithSamplesSerializer(job).data)


class Retry(View):
    @documented("retryJob", {202: shapes.JobWithSamplesSerializer}, request=None)
    def post(self, request: Request, id: UUID) -> Response:
        """Queue a failed or cancelled job again. It keeps what it had done."""
        operations.retry(job := access.to_change(self.caller, id))
        return Response(shapes.JobWithSamplesSerializer(job).data, 202)


class Share(View):
    @documented("shareJob", {200: shapes.JobWithSamplesSerializer}, request=None)
    def post(self, request: Request, id: UUID) -> Response:
        """Let anyone with the link read an account's job."""
        operations.share(job := access.to_change(self.caller, id), True)
        return Response(shapes.JobWithSamplesSerializer(job).data)

    @documented("unshareJob", {200: shapes.JobWithSamplesSerializer})
    def delete(self, request: Request, id: UUID) -> Response:
        """Make it private again. That link never works again: sharing once more gives another."""
        operations.share(job := access.to_change(self.caller, id), False)
        return Response(shapes.JobWithSamplesSerializer(job).data)


class Predictions(View):
    @documented(
        "listPredictions",
        {200: shapes.paged(shapes.RowSerializer)},
        parameters=[shapes.FilterSerializer, shapes.PagingSerializer],
    )
    def get(self, request: Request, id: UUID) -> Response:
        """The result table of a finished job."""
        job = access.to_view(self.caller, id)
        query = Query(**valid(shapes.FilterSerializer, request.query_params.dict()))
        return self.page_of(
            results.table(job).select(query),
            lambda entries: [row._asdict() | {"description": description} for row, description in entries],
        )


class OnePrediction(View):
    @documented("getPrediction", {200: shapes.PredictionSerializer})
    def get(self, request: Request, id: UUID, record: int) -> Response:
        """One record, counted from 1, with its neighbours and regions."""
        return Response(as_object(results.of_record(access.to_view(self.caller, id), record)))


class Families(View):
    @documented(
        "listFamilies",
        {200: shapes.paged(shapes.FamilyCountSerializer)},
        parameters=[shapes.PagingSerializer],
    )
    def get(self, request: Request, id: UUID) -> Response:
        """The assigned families of a finished job, largest first."""
        counts = results.table(access.to_view(self.caller, id)).family_counts()
        return self.page_of(counts, lambda page: [count._asdict() for count in page])


class Compare(View):
    @documented(
        "compareSamples",
        {200: shapes.ComparisonSerializer},
        parameters=[shapes.GroupsSerializer, shapes.PagingSerializer],
    )
    def get(self, request: Request, id: UUID) -> Response:
        """Families by samples, largest first. With `groups`, those that vary, the clearest first."""
        table = results.table(access.to_view(self.caller, id))
        turns.take()
        compared = ComparisonRows(table, **valid(shapes.GroupsSerializer, request.query_params.dict()))
        page = self.page_of(compared.families, lambda some: [compared.row(each)._asdict() for each in some])
        page.data["samples"] = compared.samples.names
        return page


class Download(View):
    @documented(
        "downloadResults",
        {(200, format.media_type.partition(";")[0]): OpenApiTypes.BINARY for format in FORMATS.values()},
        parameters=[OpenApiParameter("result_format", location="path", enum=list(FORMATS))],
    )
    def get(self, request: Request, id: UUID, result_format: str) -> StreamingHttpResponse:
        """All results of a finished job: the same bytes as `ratvec classify --format`."""
        return results.download(access.to_view(self.caller, id), result_format)


class Usage(View):
    @documented("getUsage", {200: shapes.UsageSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """The caller's quotas, and how much of each is used."""
        self.caller.admit()
        return Response([quota._asdict() for quota in quotas.usage(self.caller)])


class Models(View):
    @documented(
        "listModels", {200: shapes.paged(shapes.ModelSerializer)}, parameters=[shapes.PagingSerializer]
    )
    def get(self, request: Request) -> Response:
        """The models on offer, the default first."""
        self.caller.admit()
        offered = ModelVersion.objects.filter(retired=False)
        return self.page_of(offered, lambda models: shapes.ModelSerializer(models, many=True).data)
