"""Containers and batch systems: read-only folders, damaged caches and quotas."""

import threading
import time

import pytest

from classifier.compiled.jit import kernel
from classifier.core import cgroups, folders
from classifier.core.threads import Cores, core_count, ordered_map


def compiles_anew():
    """Calls a kernel as a new process would."""

    def double(number: int) -> int:
        return 2 * number

    double.__module__ = "classifier.test"
    call = kernel(double)
    assert call(21) == 42
    (compiled,) = (cell.cell_contents for cell in call.__closure__ if hasattr(cell.cell_contents, "stats"))
    return bool(compiled.stats.cache_misses)


@pytest.fixture
def spare(tmp_path, monkeypatch):
    """The install and the home lie under a file, so that not even root can write there."""
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file" / "install"))
    monkeypatch.setenv("RATVEC_DATA_DIR", str(tmp_path / "file" / "home"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    folders.spare_dir.cache_clear()
    yield tmp_path
    folders.spare_dir.cache_clear()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:500],
        lambda data: bytes(len(data)),
        lambda data: data[:100] + bytes(50) + data[150:],
    ],
    ids=["empty", "truncated", "zeroed", "zeroed inside"],
)
@pytest.mark.parametrize("part", ["nbc", "nbi"])
def test_a_damaged_kernel_is_compiled_again(damage, part, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert compiles_anew() and not compiles_anew()
    (file,) = tmp_path.rglob(f"*.{part}")
    file.write_bytes(damage(file.read_bytes()))
    assert compiles_anew() and not compiles_anew()


def test_with_a_read_only_home_and_install_things_are_kept_in_a_private_folder(spare):
    assert compiles_anew() and not compiles_anew()
    assert folders.kept("starter").parent == folders.spare_dir() and folders.spare_dir().parent == spare


def test_a_spare_folder_that_others_can_write_to_is_not_used(spare):
    (usual := folders.spare_dir()).chmod(0o777)
    folders.spare_dir.cache_clear()
    assert folders.spare_dir() != usual and folders.spare_dir().stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/\n", {"cpu.max": "max 100000\n"}, None),
        ("0::/job/step\n", {"job/cpu.max": "50000 100000\n", "job/step/cpu.max": "400000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "250000 100000\n"}, 3),
        (
            "4:cpu,cpuacct:/docker/1\n3:cpuset:/\n",
            {"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"},
            1,
        ),
        ("4:cpu:/\n", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
    ],
)
def test_threads_respect_a_cgroups_quota(membership, files, quota, tmp_path, monkeypatch):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda process: range(64), raising=False)
    monkeypatch.setattr("classifier.core.threads.cpu_quota", cgroups.cpu_quota.__wrapped__)
    assert core_count() == (quota or 64)


def test_maps_that_share_their_cores_use_no_more_together():
    cores, alone = Cores(1), threading.Lock()

    def work(item):
        assert alone.acquire(blocking=False)
        time.sleep(0.002)
        alone.release()
        return item

    assert list(ordered_map(work, ordered_map(work, range(20), cores), cores)) == list(range(20))
