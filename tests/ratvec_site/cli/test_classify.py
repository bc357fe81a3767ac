import gzip
import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE

import pytest

from classifier import starter
from classifier.model.archive import export_model
from classifier.output.formats import FORMATS
from tests.services import RATVEC, until

INPUTS = Path(__file__).parents[2] / "inputs"
CLEAN = INPUTS / "clean.fasta"


@pytest.fixture
def classify(ratvec, small_model_path):
    return lambda *arguments: ratvec("classify", "-m", small_model_path, *arguments)


@pytest.fixture
def command(small_model_path):
    return [*RATVEC, "classify", "-m", small_model_path]


def imported_by(*arguments):
    ran = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, check=True)
    return {line.rpartition("|")[2].strip() for line in ran.stderr.decode().splitlines()}


def test_help_imports_nothing_heavy():
    assert not imported_by(*RATVEC[1:], "--help") & {"numpy", "django", "httpx", "tqdm", "xopen"}


def test_classify_imports_nothing_of_the_service(command):
    modules = imported_by(*command[1:], CLEAN)
    assert "numba" in modules and not modules & {"django", "celery", "sklearn", "httpx", "openpyxl"}


@pytest.mark.parametrize("format", FORMATS)
def test_data_goes_to_stdout_and_messages_to_stderr(classify, expected, format):
    ran = classify(INPUTS / "mixed-records.fasta", "--format", format)
    assert (ran.status, ran.out) == (
        0,
        expected((INPUTS / "mixed-records.fasta").read_bytes(), format, "mixed-records"),
    )
    assert ran.err.endswith("8 assigned, 2 unassigned, 4 skipped.\n")


def test_the_outputs_name_chooses_format_and_compression(classify):
    assert classify(CLEAN, "-o", "out.jsonl.gz", "--neighbours", 2).out == b""
    lines = gzip.decompress(Path("out.jsonl.gz").read_bytes()).splitlines()
    assert [len(json.loads(line)["neighbours"]) for line in lines] == [2] * 5


def test_the_model_may_be_an_archive(ratvec, small_model_path, expected):
    with Path("model.zip").open("wb") as file:
        export_model(small_model_path, file)
    assert ratvec("classify", CLEAN, "-m", "model.zip").out == expected(CLEAN.read_bytes(), sample="clean")


def test_the_starter_is_the_default_and_says_what_it_lacks(ratvec, small_model, monkeypatch):
    replace(small_model, manifest=small_model.manifest | {"source": starter.SOURCE}).save("starter")
    monkeypatch.setattr(starter, "starter_model", lambda progress: Path("starter"))
    ran = ratvec("classify", starter.EXAMPLE)
    assert ran.status == 0 and len(ran.out.splitlines()) == 13
    assert starter.SOURCE["caveat"] in ran.err and "ratvec models fetch" in ran.err


@pytest.mark.parametrize("path", sorted((INPUTS / "refused").iterdir()), ids=lambda path: path.name)
def test_a_refusal_is_one_line_and_leaves_no_result(classify, path):
    Path("earlier.tsv").write_text("kept")
    for output in "-", "new.tsv", "earlier.tsv":
        ran = classify(path, "-o", output)
        assert (ran.status, ran.out, ran.err.count("\n")) == (2, b"", 1)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"earlier.tsv": "kept"}


def test_a_fault_at_the_very_end_leaves_no_result(classify, proteins):
    Path("cut.gz").write_bytes(gzip.compress(proteins(3000))[:-10])
    assert classify("cut.gz")[:2] == (2, b"")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.fasta"], "absent.fasta: No such file"),
        (["."], "holds no file"),
        ([CLEAN, "-o", "absent/out.tsv"], "absent/out.tsv: No such file"),
        ([CLEAN, "-o", "."], "Is a directory"),
        ([CLEAN, "-o", "new/"], "names a folder"),
        ([CLEAN, "-m", "absent"], "absent does not exist"),
        ([CLEAN, "-m", "."], "not a model"),
        ([CLEAN, "-m", CLEAN], "not a model archive"),
        ([CLEAN, "--neighbours", 1000], "--neighbours must be from 1 to 25"),
    ],
)
def test_a_wrong_call_gets_one_clear_line(classify, arguments, message):
    ran = classify(*arguments)
    assert (ran.status, ran.err.count("\n")) == (2, 1) and message in ran.err


def test_the_output_never_replaces_the_input_or_the_model(classify, small_model_path):
    Path("in.fasta").write_bytes(CLEAN.read_bytes())
    Path("link").symlink_to("in.fasta")
    for output in "in.fasta", "link", small_model_path / "manifest.json":
        assert classify("in.fasta", "-o", output).status == 2
    assert Path("in.fasta").read_bytes() == CLEAN.read_bytes()


def test_a_replaced_file_keeps_its_links_and_its_privacy(classify):
    Path("private.tsv").touch(0o600)
    Path("link").symlink_to("private.tsv")
    classify(CLEAN, "-o", "link")
    assert Path("link").is_symlink() and Path("private.tsv").read_text().startswith("record")
    assert Path("private.tsv").stat().st_mode & 0o777 == 0o600


def test_a_full_disk_is_a_failure_in_one_line(classify):
    ran = classify(CLEAN, "-o", "/dev/full")
    assert ran.status == 1 and ran.err.endswith("ratvec: No space left on device.\n")


def test_pipes_work_at_both_ends(command, expected):
    ran = subprocess.run(
        [*command, "-", "-o", "/dev/stdout"], input=gzip.compress(CLEAN.read_bytes()), stdout=PIPE
    )
    assert (ran.returncode, ran.stdout) == (0, expected(CLEAN.read_bytes()))


def test_a_terminal_gets_a_bar_and_a_closed_pipe_is_quiet(command):
    screen, terminal = pty.openpty()
    reader, writer = os.pipe()
    os.close(reader)
    status = subprocess.run([*command, CLEAN], stdout=writer, stderr=terminal).returncode
    os.close(writer)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 1000):
            shown += chunk
    os.close(screen)
    assert status == 1 and b"\rClassifying 5 records" in shown and b"\n" not in shown


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_is_quiet_and_leaves_nothing(command, tmp_path, number):
    def hear_interrupts():  # A shell starts background jobs deaf to them.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    streams = {"stdin": PIPE, "stderr": PIPE, "preexec_fn": hear_interrupts}
    with subprocess.Popen([*command, "-", "-o", tmp_path / "out.tsv"], **streams) as process:
        process.stdin.write(CLEAN.read_bytes() * 200)  # More than a pipe holds, so it is being read.
        until(lambda: list(tmp_path.iterdir()))
        process.send_signal(number)
        assert (process.communicate()[1], process.returncode) == (b"", 128 + number)
    assert not list(tmp_path.iterdir())
