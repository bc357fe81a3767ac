"""The work of a build: reading its reference, and making the model. The web tier never gets here."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from classifier import starter, upgrade
from classifier.core.progress import Progress, part_of
from classifier.core.references import Layout, Reference
from classifier.model import KIND, Model, store
from classifier.model.extending import read_sources
from ratvec_site.catalogue import fetching, files, versions
from ratvec_site.catalogue.builds import Role
from ratvec_site.catalogue.models import Build, Kind, ModelVersion

_READ, _FETCHED, _BUILT = 0.05, 0.4, 0.97  # Shares of the progress bar.


@contextmanager
def built(build: Build, progress: Progress, by_hand: Path | None = None) -> Iterator[ModelVersion]:
    """Make the model and store its files. They stay only if the block adds it to the catalogue.

    `by_hand` is a folder that holds what a fetch would download.
    """
    with _scratch() as scratch:
        if build.kind == Kind.STARTER:
            folder = starter.starter_model(part_of(progress, 0, _BUILT))
        else:
            _make(build, progress, by_hand).save(folder := scratch / build.name)
        progress("Verifying and storing the model", _BUILT)
        build.report = store.read_manifest(folder, KIND)["report"]
        with versions.stored(folder, build.name, shared=True) as model:
            yield model
    if not by_hand:
        shutil.rmtree(files.downloads(build.kind), ignore_errors=True)


def enter(build: Build, model: ModelVersion) -> ModelVersion:
    """Put what `built` gave into the catalogue."""
    if build.kind == Kind.REBUILD and build.base:
        return versions.replace(build.base, model)
    with versions.exclusively():
        default = ModelVersion.objects.filter(is_default=True).first()
        succeeds = default is not None and default.kind == default.name == build.kind == Kind.STARTER
        versions.add(model, build.make_default or succeeds)
    return model


def read_uploads(build: Build) -> Reference:
    paths: dict[Role, list[Path]] = {"reference": [], "labels": [], "families": []}
    with _scratch() as scratch:
        if build.base:
            (base := scratch / str(build.base)).symlink_to(build.base.folder())  # Its name in the report.
            paths["reference"].append(base)
        for number, (role, name, stored) in enumerate(build.uploads):
            paths[role].append(scratch / str(number) / name)
            files.copy(stored, paths[role][-1])
        labels, families = next(iter(paths["labels"]), None), next(iter(paths["families"]), None)
        layout = Layout(**build.layout)
        return read_sources(paths["reference"], labels=labels, families=families, layout=layout)


@contextmanager
def _scratch() -> Iterator[Path]:
    """Also for the readers' own temporary files: unpacked, Pfam's library takes gigabytes."""
    with files.scratch() as folder:
        earlier, tempfile.tempdir = tempfile.tempdir, str(folder.parent)
        try:
            yield folder
        finally:
            tempfile.tempdir = earlier


def _make(build: Build, progress: Progress, by_hand: Path | None) -> Model:
    from classifier.methods.building import build as learn

    if build.kind == Kind.REBUILD and build.base:
        progress("Reading the model of an earlier release", 0)
        return upgrade.rebuild(build.base.open(), progress=part_of(progress, 0, _BUILT))
    if build.kind == Kind.FILES:
        progress("Reading the reference", 0)
        reference, read = read_uploads(build), _READ
        source = reference.source | build.source
    else:
        read = _READ if by_hand else _FETCHED
        reference, source = fetching.fetch(Kind(build.kind), part_of(progress, 0, read), by_hand)
    build.report = reference.report
    return learn(reference, method=build.method, source=source, progress=part_of(progress, read, _BUILT))
