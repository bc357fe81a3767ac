"""What the catalogue does by itself: the starter, and rebuilding the models of earlier releases.

Every worker runs it, so each part is idempotent.
"""

from django.db.models import Q, QuerySet

from classifier import starter
from classifier.model.engines import ENGINES
from classifier.upgrade import recipe
from ratvec_site.catalogue import files, listing, versions
from ratvec_site.catalogue.models import ACTIVE, STOPPED, Build, Kind, ModelVersion
from ratvec_site.leases import State


def run() -> None:
    if _to_rebuild().exists():
        with versions.exclusively():
            for model in _to_rebuild():
                Build.objects.create(
                    kind=Kind.REBUILD, base=model, name=model.name, method=model.method, source=model.source
                )
    for model in ModelVersion.objects.exclude(former_keys={}):
        _drop_unused_folders(model)
    files.keep_copies_of(lambda: {each for model in ModelVersion.objects.all() for each in model.prefixes})
    listing.write()


def offer_starter() -> None:
    """Queue today's starter for an empty catalogue, and once for one that has an earlier starter."""
    run()  # Rebuilds go first: jobs may be waiting for them.
    with versions.exclusively():
        known = list(ModelVersion.objects.all())
        tried = Build.objects.filter(kind=Kind.STARTER, source__release=starter.SOURCE["release"])
        if listing.old_starters(known):
            tried = tried.exclude(state=State.FAILED)
        elif known:
            return
        else:
            tried = tried.filter(state__in=ACTIVE)
        if not tried.exists():
            Build.objects.create(kind=Kind.STARTER, name=Kind.STARTER, source=starter.SOURCE)


def awaited() -> QuerySet[ModelVersion]:
    """The versions whose jobs must wait. If a rebuild has failed, they go on to fail, and say why."""
    outdated = ModelVersion.objects.exclude(recipe__in=list(map(recipe, ENGINES)))
    return outdated.exclude(pk__in=_rebuilds().filter(state__in=STOPPED).values("base"))


def awaited_build(model: ModelVersion | None = None) -> Build | None:
    """The build that a job of `model` waits for, or with no model, the build of the first one."""
    if model is None:
        return versions.first_build()
    return _rebuilds().filter(base=model, state__in=ACTIVE).first() if model.outdated else None


def _rebuilds() -> QuerySet[Build]:
    return Build.objects.filter(kind=Kind.REBUILD, base__isnull=False)


def _to_rebuild() -> QuerySet[ModelVersion]:
    """The default first. A retired model is rebuilt only when a job needs it."""
    needed = Q(retired=False) | Q(jobs__status__in=("queued", "running"))
    unasked = awaited().exclude(pk__in=_rebuilds().values("base"))
    return ModelVersion.objects.filter(pk__in=unasked.filter(needed).values("pk"))


def _drop_unused_folders(model: ModelVersion) -> None:
    for key, kept in model.former_keys.items():
        if kept and not ModelVersion.objects.filter(jobs__model_key=key).exists():
            files.remove(files.prefix_of(key))
            with versions.exclusively():
                for fresh in ModelVersion.objects.filter(pk=model.pk):
                    fresh.former_keys[key] = False
                    fresh.save(update_fields=["former_keys"])
