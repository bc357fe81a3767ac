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

from classifier import load_model, starter
from classifier.model import installed
from classifier.model.archive import export_model
from classifier.output.formats import FORMATS
from ratvec_site.cli.bars import progress_bar
from ratvec_site.cli.signals import stopping_cleanly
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
    monkeypatch.setenv("RATVEC_DATA_DIR", ".")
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
        ([CLEAN, "-o", "x.json"], "End the name in .jsonl"),
        ([CLEAN, "-o", "x.tsv", "-o", "./x.tsv"], "twice"),
        ([CLEAN, "--min-identity", "nan"], "--min-identity must be from 0 to 100"),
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


def test_a_swallowed_interrupt_still_stops_the_command():
    with stopping_cleanly(), progress_bar() as progress:
        with suppress(SystemExit):
            signal.raise_signal(signal.SIGTERM)
        with pytest.raises(SystemExit, match="143"):
            progress("Learning", 0.5)


def test_a_closed_standard_error_loses_no_output(command, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run([*command, CLEAN, "-o", tmp_path / "a.tsv"], stdout=writer, stderr=writer)
    os.close(writer)
    closed = subprocess.run([*command, CLEAN], stdout=PIPE, preexec_fn=lambda: os.close(2))
    assert (ran.returncode, closed.returncode) == (0, 0)
    assert (tmp_path / "a.tsv").read_bytes() == closed.stdout and closed.stdout.count(b"\n") == 6


def test_one_search_fills_every_output_as_its_extension_says(classify):
    names = {f"x.{each.extension}": name for name, each in FORMATS.items()} | {
        "x.GFF": "gff3",
        "x.txt": "tsv",
        "matrix.tsv": "tsv",
    }
    assert classify(CLEAN, *(part for name in names for part in ("-o", name))).status == 0
    for name, format in names.items():
        assert Path(name).read_bytes() == classify(CLEAN, "--format", format).out
    assert classify(CLEAN, "--format", "jsonl", "-o", "x.json").status == 0


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_input_may_be_allowed(classify, format):
    ran = classify(INPUTS / "refused" / "empty.fasta", "--allow-empty", "--format", format)
    assert ran.status == 0 and "The file is empty" in ran.err
    assert format != "tsv" or (ran.out.startswith(b"record\t") and ran.out.count(b"\n") == 1)


def test_a_folder_is_classified_around_its_refused_files_and_earlier_results(classify, contig):
    Path("genome.fna").write_bytes(contig(12))
    Path("empty.faa").touch()
    Path("proteins.faa").write_bytes(CLEAN.read_bytes())
    for _ in range(2):
        ran = classify(".", "-o", "all.tsv")
        assert ran.status == 0 and "empty.faa: Left out. The file is empty" in ran.err
    assert "genome: 1 contig" in ran.err
    alone = [line for name in ("genome.fna", "proteins.faa") for line in classify(name).out.splitlines()[1:]]
    rows = Path("all.tsv").read_bytes().splitlines()[1:]
    assert [row.split(b"\t")[1:] for row in rows] == [row.split(b"\t")[1:] for row in alone]
    assert classify(".", "-o", "proteins.faa").status == 2


def test_an_installed_model_is_found_by_name_or_as_the_default(
    ratvec, classify, small_model_path, monkeypatch
):
    monkeypatch.setenv("RATVEC_DATA_DIR", ".")
    Path(installed.LISTING).write_text(
        installed.pack([installed.Installed("lab", 2, True, str(small_model_path), [])])
    )
    for model in [], ["-m", "lab"], ["-m", "lab:2"]:
        assert ratvec("classify", CLEAN, *model).out == classify(CLEAN).out
    assert "Using the default model, lab:2." in ratvec("classify", CLEAN).err
    assert "lab:2" in ratvec("classify", CLEAN, "-m", "lab:1").err
    assert load_model("lab").manifest == load_model().manifest == load_model(small_model_path).manifest
