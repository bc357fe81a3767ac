from dataclasses import replace

import pytest

from classifier import starter, upgrade
from classifier.model import installed
from ratvec_site.catalogue import builds, upkeep, versions
from ratvec_site.catalogue.models import Build, ModelVersion
from ratvec_site.refusals import Unavailable
from worker.builds import run_next

pytestmark = pytest.mark.usefixtures("transactional_db", "data_folder")


@pytest.fixture(autouse=True)
def instant_builds(monkeypatch, small_model, tmp_path):
    """Both the starter and any rebuilt model are the small one."""
    replace(small_model, manifest=small_model.manifest | {"source": starter.SOURCE}).save(tmp_path / "new")
    monkeypatch.setattr(starter, "starter_model", lambda progress: tmp_path / "new")
    monkeypatch.setattr(upgrade, "rebuild", lambda model, progress: small_model)


def labels():
    return [(str(model), model.state) for model in ModelVersion.objects.all()]


def test_an_empty_service_builds_the_starter_once_and_says_so_meanwhile():
    upkeep.offer_starter()
    upkeep.offer_starter()
    assert upkeep.awaited_build() == Build.objects.get()
    with pytest.raises(Unavailable, match="building its first model"):
        versions.choose()
    run_next()
    upkeep.offer_starter()
    assert not run_next()
    assert (labels(), upkeep.awaited_build()) == ([("starter:1", "default")], None)


@pytest.mark.parametrize(("default", "first"), [("starter", "starter:2"), ("lab", "lab:1")])
def test_a_newer_starter_is_the_next_version_and_the_default_if_the_old_one_was(
    small_model_path, default, first
):
    for name in ("starter", "lab"):
        versions.register(small_model_path, name, name == default)
    ModelVersion.objects.filter(name="starter").update(source=starter.SOURCE | {"release": "An earlier one"})
    upkeep.offer_starter()
    run_next()
    assert (labels()[0], str(versions.find("starter"))) == ((first, "default"), "starter:2")
    versions.make_default(versions.find("starter:1"))
    versions.delete(versions.find("starter:2"))
    upkeep.offer_starter()
    assert not run_next()


def test_a_model_that_is_only_named_starter_gets_no_successor(small_model_path):
    versions.register(small_model_path, "starter")
    upkeep.offer_starter()
    assert not Build.objects.exists()


def test_a_former_folder_stays_for_as_long_as_a_job_names_it(finished_job, model, data_folder):
    ModelVersion.objects.update(recipe="")
    upkeep.run()
    upkeep.run()
    assert list(upkeep.awaited()) == [model]
    assert upkeep.awaited_build(versions.choose()) == Build.objects.get()
    run_next()
    upkeep.run()
    rebuilt = versions.choose()
    assert (str(rebuilt), rebuilt.outdated, rebuilt.prefixes[1:]) == ("small:1", False, [model.prefix])
    assert finished_job.open_model() is model.open() is not rebuilt.open()
    finished_job.delete()
    upkeep.run()
    assert [f"models/{path.name}" for path in (data_folder / "models").iterdir()] == [rebuilt.prefix]


def test_a_retired_model_is_rebuilt_only_for_a_job(submit, model, small_model_path):
    versions.register(small_model_path, "newer", default=True)
    ModelVersion.objects.filter(pk=model.pk).update(recipe="", retired=True)
    upkeep.run()
    assert not Build.objects.exists()
    versions.reinstate(model)
    submit(model="small")
    versions.retire(model)
    upkeep.run()
    assert Build.objects.get().base == model


def test_jobs_wait_no_longer_for_a_rebuild_that_has_stopped(model):
    ModelVersion.objects.update(recipe="")
    upkeep.run()
    builds.cancel(Build.objects.get())
    upkeep.run()
    assert (list(upkeep.awaited()), Build.objects.count()) == ([], 1)


def test_a_machine_drops_its_copy_of_a_model_that_is_gone(model, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    for prefix in (model.prefix, "models/deleted"):
        (tmp_path / "cache" / prefix).mkdir(parents=True)
    upkeep.run()
    assert list(tmp_path.glob("cache/*/*")) == [tmp_path / "cache" / model.prefix]


def test_the_listing_follows_every_change(small_model_path, settings, monkeypatch):
    monkeypatch.setenv("RATVEC_DATA_DIR", str(settings.DATA_DIR))

    def found(label=""):
        return (installed.locate(label) if label else installed.default()).resolve()

    first, second, other = (versions.register(small_model_path, name) for name in ("lab", "lab", "other"))
    assert found() == found("lab") == found("lab:1") == first.folder()
    versions.make_default(other)
    assert (found(), found("lab")) == (other.folder(), second.folder())
    versions.retire(second)
    assert (found("lab"), found("lab:2")) == (first.folder(), second.folder())
    versions.delete(second)
    with pytest.raises(ValueError, match="Installed: other:1, lab:1"):
        found("lab:2")
    ModelVersion.objects.filter(pk=first.pk).update(recipe="")
    upkeep.run()
    run_next()
    upkeep.run()
    assert found("lab") == found(first.folder()) == versions.find("lab").folder() != first.folder()
