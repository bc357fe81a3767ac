"""The shapes of requests and answers, from which the OpenAPI schema is made."""

from typing import IO, Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s

from classifier.errors import InputError
from classifier.output.predictions import NEIGHBOUR_KEYS, Neighbour, Region, Row
from ratvec_site.api.comparison import Compared
from ratvec_site.api.declared import FiniteField, TextField, chosen_option_fields, described, option_fields
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.jobs import submission, table, waiting
from ratvec_site.jobs.models import NAME_LENGTH, Job, Sample
from ratvec_site.jobs.quotas import Usage

MAX_PAGE_SIZE = 1000


def _text(meaning: str, **options: Any) -> s.CharField:
    return s.CharField(required=False, allow_blank=True, help_text=meaning, **options)


# Requests


class SubmissionSerializer(s.Serializer):
    file = s.ListField(
        child=s.FileField(allow_empty_file=True),
        required=False,
        help_text="Proteins, genes, contigs or annotated genomes, compressed or not, or an archive of them. "
        "Each file is a sample.",
    )
    sequences = _text("In place of `file`: FASTA, or one bare sequence.")
    model = _text("`name` or `name:version`. Without it, the default model.")
    name = _text("Without it, the file's name.", max_length=NAME_LENGTH)

    def get_fields(self) -> dict[str, s.Field]:
        return super().get_fields() | option_fields()

    def arguments(self) -> tuple[list[IO[bytes]], dict[str, Any]]:
        """The files, and the options for `submit`."""
        options = dict(self.validated_data)
        files, text = options.pop("file", []), options.pop("sequences", "")
        if bool(files) == bool(text):
            raise InputError("Give the sequences once: as files in `file`, or as text in `sequences`.")
        return files or [submission.pasted(text)], options


class NameSerializer(s.Serializer):
    name = TextField(allow_blank=True, max_length=NAME_LENGTH)


class WaitSerializer(s.Serializer):
    wait = FiniteField(
        min_value=0,
        default=0,
        help_text=f"Answer when the job ends, or after this many seconds (at most {waiting.MAX_SECONDS}).",
    )


class PagingSerializer(s.Serializer):
    page = s.IntegerField(min_value=1, default=1)
    page_size = s.IntegerField(min_value=1, max_value=MAX_PAGE_SIZE, default=100)


class FilterSerializer(s.Serializer):
    search = _text("Words that are all in something that is said of the row.", max_length=200)
    status = s.ChoiceField(table.STATUSES, required=False)
    min_confidence = FiniteField(min_value=0, max_value=1, required=False)
    sort = s.ChoiceField(
        [sign + column for column in table.SORTS for sign in ("", "-")],
        default="record",
        help_text="`-` before a column sorts downwards. Empty cells come last.",
    )

    def get_fields(self) -> dict[str, s.Field]:
        return super().get_fields() | {name: _text(f"{meaning}.") for name, meaning in table.FILTERS.items()}


class GroupsSerializer(s.Serializer):
    groups = _text("A letter for each of `samples`, in their order: `a`, `b`, or `-` for neither group.")


# Answers


class ProblemSerializer(s.Serializer):
    """RFC 9457."""

    type = s.CharField()
    title = s.CharField()
    status = s.IntegerField()
    detail = s.CharField(help_text="The cause, and what to do.")


class JobSerializer(s.ModelSerializer):
    id = s.UUIDField(source="link_id")
    model = s.CharField(help_text="`name:version`, fixed when the job was submitted.")
    caveat = s.SerializerMethodField(help_text="What the model does not cover.")
    done = s.IntegerField()
    error = s.SerializerMethodField(help_text="Why it failed.")
    queue_place = s.IntegerField(allow_null=True)
    seconds_left = s.IntegerField(allow_null=True)
    page = s.CharField(source="get_absolute_url", help_text="The path of its web page.")
    shared_page = s.SerializerMethodField(
        help_text="The path for those it is shared with. It may hold another id."
    )
    stage = s.SerializerMethodField(help_text="What is being done to its input, until that is read.")
    progress = s.FloatField(source="share", help_text="From 0 to 1: of that stage, and then of classifying.")

    class Meta:
        model = Job
        fields = read_only_fields = (
            *("id", "name", "status", "error", "total", "done", "assigned", "unassigned", "skipped"),
            *("queue_place", "seconds_left", "model", "caveat", "program_version"),
            *("stage", "progress", "bytes", "shared", "page", "shared_page"),
            *("created_at", "started_at", "ended_at", "expires_at"),
        )

    def get_fields(self) -> dict[str, s.Field]:
        return super().get_fields() | chosen_option_fields()

    def get_shared_page(self, job: Job) -> str | None:
        return job.share_url if job.shared else None

    def get_stage(self, job: Job) -> str | None:
        return job.stage or None

    def get_error(self, job: Job) -> str | None:
        return job.error or None

    def get_caveat(self, job: Job) -> str | None:
        return job.model.source.get("caveat")


class SampleSerializer(s.ModelSerializer):
    class Meta:
        model = Sample
        fields = read_only_fields = ("name", "kind", "taken", "refusal", "first", "total")


class JobWithSamplesSerializer(JobSerializer):
    samples = s.SerializerMethodField()

    class Meta(JobSerializer.Meta):
        fields = read_only_fields = (*JobSerializer.Meta.fields, "samples")  # type: ignore[assignment]

    @extend_schema_field(SampleSerializer(many=True))
    def get_samples(self, job: Job) -> list[Any]:
        # As plain rows: there may be thousands, and clients ask every second.
        return list(job.samples.values(*SampleSerializer.Meta.fields))


class ModelSerializer(s.ModelSerializer):
    id = s.CharField(source="__str__", help_text="For a job's `model`.")

    class Meta:
        model = ModelVersion
        fields = read_only_fields = (
            *("id", "name", "version", "is_default", "method", "proteins", "families", "profiles"),
            *("source", "held_out", "checksum", "created_at"),
        )


# The rest only describe: the classifier's own objects are sent as they are.

ComparedSerializer = described(Compared)
UsageSerializer = described(Usage)
RowSerializer = described(Row, description=s.CharField(allow_blank=True))
NeighbourSerializer = described(Neighbour, NEIGHBOUR_KEYS)
RegionSerializer = described(Region, neighbours=NeighbourSerializer(many=True))


class PredictionSerializer(RowSerializer):  # type: ignore[valid-type,misc]
    """A row with its evidence, as in JSON Lines."""

    neighbours = NeighbourSerializer(many=True)
    regions = RegionSerializer(many=True)


class FamilyCountSerializer(s.Serializer):
    family = s.CharField()
    proteins = s.IntegerField()


def paged(item: type[s.Serializer], **more: s.Field) -> type[s.Serializer]:
    fields = {
        "count": s.IntegerField(),
        "next": s.CharField(allow_null=True),
        "previous": s.CharField(allow_null=True),
        "results": item(many=True),
    }
    return type(item.__name__.replace("Serializer", "PageSerializer"), (s.Serializer,), fields | more)


ComparisonSerializer = paged(ComparedSerializer, samples=s.ListField(child=s.CharField(allow_blank=True)))
