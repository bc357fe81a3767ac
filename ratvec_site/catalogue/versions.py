"""Adding, choosing and switching model versions. Refusals are InputErrors, written for the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.db.models import ProtectedError
from django.utils import timezone

from classifier import upgrade
from classifier.errors import InputError
from classifier.model import Model, archive
from ratvec_site.catalogue import files, listing
from ratvec_site.catalogue.models import ACTIVE, Build, Kind, ModelVersion, Series, valid_name
from ratvec_site.refusals import Unavailable, WrongState

_FROM_THE_FOLDER = "key", "recipe", "method", "checksum", "proteins", "profiles", "families", "held_out"


def choose(label: str = "") -> ModelVersion:
    """The model for a new job: the default, `name:version`, or `name` (its default or newest version)."""
    offered = list(ModelVersion.objects.filter(retired=False))
    for model in offered:
        if label in (model.name, str(model)) or (not label and model.is_default):
            return model
    if not offered and (build := first_build()):
        raise Unavailable(
            f"The service is building its first model ({build.share:.0%} done). Try again shortly.",
            retry_after=5,
        )
    if not offered:
        raise InputError("This service has no model yet. Ask its administrator to add one.")
    problem = f"No model “{label[:100]}” is on offer" if label else "No model is the default"
    raise InputError(f"{problem}. Choose one of: {', '.join(map(str, offered))}.")


def first_build() -> Build | None:
    """What a service with no model is waiting for."""
    if ModelVersion.objects.filter(retired=False).exists():
        return None
    return Build.objects.filter(state__in=ACTIVE, confirmed=True).last()


def find(label: str) -> ModelVersion:
    """As `choose`, but retired versions count too."""
    for model in ModelVersion.objects.all():
        if label in (model.name, str(model)):
            return model
    raise InputError(f"There is no model “{label}”. `ratvec models list` shows them all.")


def check_name(name: str) -> None:
    try:
        valid_name(name)
    except ValidationError as error:
        raise InputError(error.messages[0]) from None


def register(folder: Path, name: str, default: bool = False) -> ModelVersion:
    """Copy a built model into storage as the next version of `name`. The first model is the default."""
    with stored(folder, name) as model:
        add(model, default)
    return model


def register_archive(file: IO[bytes], name: str, default: bool = False) -> ModelVersion:
    """An archive that is the name's newest version already, as after a double click, adds nothing."""
    check_name(name)
    with files.scratch() as scratch:
        archive.import_model(file, scratch / name)
        with stored(scratch / name, name, shared=True) as model, exclusively():
            newest = ModelVersion.objects.filter(name=name).order_by("version").last()
            if newest and newest.checksum == model.checksum and not newest.retired:
                model = newest
            else:
                add(model, default)
            if default:
                _make_default(model)
    return model


def export(model: ModelVersion, file: IO[bytes]) -> None:
    model.open()  # A damaged model must not pass for a backup.
    archive.export_model(model.folder(), file)


@contextmanager
def stored(folder: Path, name: str, shared: bool = False) -> Iterator[ModelVersion]:
    """Verify a model and put its files in storage. They stay only if the block adds it."""
    check_name(name)
    opened = Model.open(folder)
    opened.validate()
    manifest = opened.manifest
    model = ModelVersion(
        name=name,
        recipe=upgrade.recipe(manifest["method"]) if opened.engine else "",
        method=manifest["method"],
        checksum=manifest["checksum"],
        proteins=manifest["proteins"],
        profiles=manifest.get("profiles", 0),
        families=len(opened.families),
        source=manifest["source"] or {},
        held_out=manifest["held_out"] or {},
    )
    try:
        files.upload(folder, model.prefix, shared)
        yield model
    finally:
        if not ModelVersion.objects.filter(key=model.key).exists():
            files.remove(model.prefix)


def add(model: ModelVersion, default: bool) -> None:
    with exclusively():
        series, _ = Series.objects.get_or_create(name=model.name)
        model.version = series.versions = series.versions + 1
        series.save()
        model.save()
        if default or not ModelVersion.objects.filter(is_default=True).exists():
            _make_default(model)


def replace(outdated: ModelVersion, rebuilt: ModelVersion) -> ModelVersion:
    """Give a version the folder of `rebuilt`. Its former folder stays, for the jobs that it served."""
    with exclusively():
        model = ModelVersion.objects.get(pk=outdated.pk)
        model.former_keys[str(model.key)] = True
        for field in _FROM_THE_FOLDER:
            setattr(model, field, getattr(rebuilt, field))
        model.save(update_fields=["former_keys", *_FROM_THE_FOLDER])
    return model


def make_default(model: ModelVersion) -> None:
    model.open()  # A damaged default would fail every new job.
    _make_default(model)


def _make_default(model: ModelVersion) -> None:
    with exclusively():
        ModelVersion.objects.filter(is_default=True).update(is_default=False)
        model.is_default, model.retired, model.default_since = True, False, timezone.now()
        model.save(update_fields=["is_default", "retired", "default_since"])


def previous_default() -> ModelVersion | None:
    earlier = ModelVersion.objects.filter(is_default=False, retired=False, default_since__isnull=False)
    return earlier.order_by("-default_since").first()


def roll_back(model: ModelVersion) -> None:
    """Go back from the default `model` to the one before it. Doing so again goes further back."""
    if not (previous := previous_default()):
        raise InputError("There is no earlier default model to go back to.")
    previous.open()
    with exclusively():
        if not ModelVersion.objects.filter(pk=model.pk, is_default=True).update(default_since=None):
            raise InputError("It is no longer the default, so nothing was rolled back.")
        _make_default(previous)


def retire(model: ModelVersion) -> None:
    """Take a model off offer. Its jobs still run and open."""
    with exclusively():
        if not ModelVersion.objects.filter(pk=model.pk, is_default=False).update(retired=True):
            raise WrongState("It is the default. Make another model the default first.")


def reinstate(model: ModelVersion) -> None:
    with exclusively():
        ModelVersion.objects.filter(pk=model.pk).update(retired=False)


def delete(model: ModelVersion) -> None:
    with exclusively():
        retire(model)
        prefixes = ModelVersion.objects.get(pk=model.pk).prefixes
        Build.objects.filter(kind=Kind.REBUILD, base=model).delete()
        try:
            ModelVersion.objects.filter(pk=model.pk).delete()
        except ProtectedError as error:
            user = next((each for each in error.protected_objects if isinstance(each, Build)), None)
            users = f"{user} uses" if user else "Jobs use"
            raise WrongState(f"{users} {model}, so it cannot be deleted. Retire it instead.") from None
        transaction.on_commit(lambda: list(map(files.remove, prefixes)))


@contextmanager
def exclusively() -> Iterator[None]:
    """A transaction in which nobody else changes the catalogue. On SQLite, every transaction is one."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(f"LOCK TABLE {ModelVersion._meta.db_table} IN SHARE ROW EXCLUSIVE MODE")
        yield
        transaction.on_commit(listing.write)
