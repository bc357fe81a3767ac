import bz2
import csv
import gzip
import io
import lzma
import tarfile
import tracemalloc
import zipfile
from itertools import chain, repeat
from pathlib import Path

import pytest
from Bio.SeqIO.FastaIO import SimpleFastaParser
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from classifier.errors import InputError
from classifier.reading import limits, streams
from classifier.reading.fasta import make_record, read_fasta, with_line

INPUTS = Path(__file__).parents[2] / "inputs"
CLEAN = (INPUTS / "clean.fasta").read_bytes()
PROTEIN = "MSDKIIHLTDDSFDTDVLKADGAILVDFWAEWCGPCKMIAPILDEIADEYQGKLTVAKLN"
GENE = "ATGGCTCGTTATTTGGGTCCTAAGTTGAAGTTGTCTCGTCGTGAGGGTACTGATTTGTTT"

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


class Pipe(io.RawIOBase):
    """Gives one chunk for each read, however short, and cannot seek."""

    def __init__(self, chunks):
        self.chunks = iter(chunks)

    def read(self, size=-1):
        return next(self.chunks, b"")


def read(data):
    return list(read_fasta(io.BytesIO(data.encode() if isinstance(data, str) else data)))


def proteins(data):
    return [(record.id, record.sequence) for record in read(data)]


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def zstd(data):
    with xopen(file := io.BytesIO(), "wb", format="zst", threads=0) as compressed:
        compressed.write(data)
    return file.getvalue()


def test_a_clean_file_reads_as_in_biopython():
    expected = list(SimpleFastaParser(io.StringIO(CLEAN.decode())))
    assert [(f"{r.id} {r.description}", r.sequence) for r in read(CLEAN)] == expected
    assert [(r.number, r.length, r.note) for r in read(CLEAN)] == [
        (number, len(sequence), "") for number, (_, sequence) in enumerate(expected, 1)
    ]


@pytest.mark.parametrize("path", sorted((INPUTS / "same-as-clean").iterdir()), ids=lambda path: path.name)
def test_untidy_files_read_as_the_clean_one(path):
    assert proteins(path.read_bytes()) == proteins(CLEAN)


FORMS = {
    "CR line ends": CLEAN.replace(b"\n", b"\r"),
    "CR CR LF line ends": CLEAN.replace(b"\n", b"\r\r\n"),
    "Word's line breaks": CLEAN.replace(b"\n", b"\v"),
    "Unicode line separators": CLEAN.replace(b"\n", "\u2028".encode()),
    "indented": b"  " + CLEAN.replace(b"\n", b"\n  "),
    "trailing spaces": CLEAN.replace(b"\n", b" \t\n"),
    "no-break spaces": CLEAN.replace(b" ", "\xa0".encode()).replace(b"KV", "K\xa0V".encode()),
    "invisible characters": CLEAN.replace(b"KV", "K\u200b\xadV".encode()),
    "a tab after the id": CLEAN.replace(b"I ", b"I\t"),
    "coloured by grep": CLEAN.replace(b">", b"\x1b[01;31m\x1b[K>\x1b[m\x1b[K"),
    "quoted by a spreadsheet": b"".join(b'"%s",,\n' % line for line in CLEAN.splitlines()),
    "in a Markdown fence": b"```\n" + CLEAN + b"```\n",
    "a signature below": CLEAN + b"\nSent from my phone\n",
    "a DOS end mark": CLEAN + b"\x1a",
    "UTF-16 big-endian": b"\xfe\xff" + CLEAN.decode().encode("utf-16-be"),
    "bzip2": bz2.compress(CLEAN),
    "xz": lzma.compress(CLEAN),
    "zstd": zstd(CLEAN),
    "gzip twice": gzip.compress(gzip.compress(CLEAN)),
    "gzip in two members": gzip.compress(CLEAN[:500]) + gzip.compress(CLEAN[500:]),
    "zipped on a Mac": zipped({"a.faa": CLEAN, "__MACOSX/._a.faa": b"\0\5\x16\7"}),
    "a tar of one file": tarred({"a.faa": CLEAN}),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_ways_of_saving_read_as_the_clean_file(form):
    assert proteins(FORMS[form]) == proteins(CLEAN)


@pytest.mark.parametrize(
    "part",
    [
        CLEAN.rstrip(),
        CLEAN.rstrip() + b"*",
        CLEAN.rstrip() + b" ",
        b"\xef\xbb\xbf" + CLEAN,
        b"\xef\xbb\xbf" + CLEAN.rstrip(),
        b"Candidates from the March screen\n\n" + CLEAN,
        b"Candidates\n" + CLEAN,
        b"Candidates for 2024\n" + CLEAN,
        b"three novel genes\n" + CLEAN,
        b"==> a.faa <==\n" + CLEAN + b"\n",
    ],
    ids=range(10),
)
def test_files_joined_by_cat_keep_every_record(part):
    assert proteins(part * 3) == proteins(CLEAN) * 3


def test_a_pipe_may_deliver_a_byte_at_a_time():
    assert list(read_fasta(Pipe(bytes([byte]) for byte in gzip.compress(CLEAN)))) == read(CLEAN)


def test_bad_records_are_skipped_with_a_reason():
    records = read((INPUTS / "mixed-records.fasta").read_bytes())
    expected = csv.DictReader(
        (INPUTS / "mixed-records.expected.tsv").read_text().splitlines(), delimiter="\t"
    )
    assert [(r.id, r.skipped) for r in records] == [
        (row["id"], row["status"] == "skipped") for row in expected
    ]
    assert all(record.note for record in records if record.skipped)
    inner_stop = records[5]
    assert "X" in inner_stop.sequence and "inner stop" in inner_stop.note


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"{PROTEIN}\nlost_header_2\n{PROTEIN}", "other text"),
        (f"{PROTEIN}\nsee the note below\n{PROTEIN}", "other text"),
        (f"{PROTEIN}\n<html>502 Bad Gateway", "other text"),
        (f"{PROTEIN}\nMKV[+16]LAAG", "'[' is not a residue"),
        (f"{PROTEIN}\nMKV\0LAAG", "other text"),
        ("Sequence unavailable", "other text"),
        ("MetSerAspLysIleIleHisLeuThrAspAsp", "three-letter"),
        ("Met Ser Asp Lys Ile Ile His Leu Thr Asp Asp", "three-letter"),
        ("X" * 50 + "MKV", "unknown"),
        ("-" * 50, "no sequence"),
    ],
    ids=range(10),
)
def test_text_never_passes_for_residues(text, reason):
    bad, good = read(f">bad\n{text}\n>good\n{PROTEIN}\n")
    assert bad.skipped and reason in bad.note
    assert good.sequence == PROTEIN


@pytest.mark.parametrize("width", [1, 5, 10])
def test_residues_may_stand_in_blocks(width):
    blocks = " ".join(PROTEIN[start : start + width] for start in range(0, len(PROTEIN), width))
    assert proteins(f">a\n{blocks}  60\n") == [("a", PROTEIN)]


def test_a_sequence_on_the_header_line_is_pointed_out():
    assert "header's line" in read(f">a {PROTEIN}\n")[0].note


def test_a_sequence_with_no_header_gets_an_id():
    (record,) = read((INPUTS / "bare-sequence.txt").read_bytes())
    assert (record.id, record.length) == ("sequence_1", 109)
    assert [record.id for record in read(f"{PROTEIN}\n>b\n{PROTEIN}\n>\n{PROTEIN}")] == [
        "sequence_1",
        "b",
        "sequence_3",
    ]


def test_a_first_record_that_lost_its_mark_is_not_dropped_as_a_title():
    assert [record.skipped for record in read(CLEAN[1:])] == [True, False, False, False, False]


def test_headers_are_bounded_and_free_of_control_characters():
    long, odd = read(f">{'a' * 5000} b\n{PROTEIN}\n>c\0d\x01e\n{PROTEIN}")
    assert len(long.id) == limits.MAX_ID and "cut" in long.note
    assert (odd.id, odd.description) == ("c", "d e")


def test_nucleotides_are_judged_on_the_whole_file():
    *genes, protein = read(f">gene\n{GENE}\n" * 5 + f">protein\n{PROTEIN}\n")
    assert all("nucleotides" in gene.note for gene in genes) and not protein.note


REFUSED = {
    "cut-short.faa.gz": "cut short",
    "empty.fasta": "empty",
    "reads.fastq": "FASTQ",
    "textedit.rtf": "rich text",
}


@pytest.mark.parametrize("path", sorted((INPUTS / "refused").iterdir()), ids=lambda path: path.name)
def test_refusals_name_what_the_file_is(path):
    with pytest.raises(InputError, match=REFUSED[path.name]):
        read(path.read_bytes())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n\n", "empty"),
        (b"%PDF-1.7\n>a\n" + PROTEIN.encode(), "PDF"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "Word document"),
        (zipped({"xl/workbook.xml": ""}), "Excel workbook"),
        (zipped({"a.faa": CLEAN, "b.faa": CLEAN}), "several files"),
        (zipped({"a.faa": CLEAN})[:-30], "cut short"),
        (tarred({"a.faa": CLEAN})[:-6], "cut short"),
        (lzma.compress(CLEAN)[:-30], "cut short"),
        (bz2.compress(CLEAN)[:-30], "cut short"),
        (zstd(CLEAN)[:-30], "cut short"),
        (gzip.compress(CLEAN)[:-8] + bytes(8), "damaged"),
        (gzip.compress(CLEAN) + CLEAN, "damaged"),
        (CLEAN + gzip.compress(CLEAN), "binary data"),
        (CLEAN + CLEAN.decode().encode("utf-16"), "binary data"),
        (CLEAN.decode().encode("utf-16-le"), "UTF-16"),
        (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
        ("LOCUS       NP_417755    206 aa\nORIGIN\n        1 marylgpklk lsrregtdlf\n//\n", "GenBank"),
        ("ID   RS4_ECOLI    Reviewed;   206 AA.\n", "UniProt flat file"),
        ("CLUSTAL W (1.83)\n\na  MARYLGPKLK\n", "alignment"),
        (f"##gff-version 3\n##FASTA\n>contig\n{GENE}\n", "GFF"),
        (f"<!DOCTYPE html>\n<pre>\n>a\n{PROTEIN}\n</pre>", "web page"),
        ("P0A7V8\nP0A9B2\n", "not FASTA"),
        (f"id\tsequence\na\t{PROTEIN}\n", "not FASTA"),
        ("please classify this for me", "not FASTA"),
        (f"{PROTEIN[:40]}\n{PROTEIN}\n{PROTEIN[:30]}\n", "one protein or several"),
        (GENE, "nucleotides"),
        (f">rna\n{GENE.replace('T', 'U').lower()}", "nucleotides"),
        (f">chromosome\n{GENE * 10_000}", "nucleotides"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_other_wrong_files_are_named_too(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_an_overlong_protein_is_skipped_and_the_job_goes_on():
    longest = (PROTEIN * 2000)[: limits.MAX_RESIDUES]
    records = read(f">a\n{longest}\n>b\n{longest}M\n>c\n{longest * 30}\n>d\n{PROTEIN}")
    assert [(r.length, r.skipped) for r in records] == [
        (100_000, False),
        (100_001, True),
        (3_000_000, True),
        (60, False),
    ]
    assert "100,000" in records[1].note


@pytest.mark.parametrize("filler", [b"M", b"\n", b"MKVLE\n", b"\0", b" "])
@pytest.mark.parametrize("start", [b"", b">", b">a\n"])
def test_an_endless_file_is_refused_in_bounded_memory(start, filler, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STRETCH", 500_000)
    bomb = Pipe(chain([gzip.compress(start)], repeat(gzip.compress(filler * 5_000_000, 1))))
    tracemalloc.start()
    with pytest.raises(InputError, match=r"more than 500,000 characters|binary data"):
        list(read_fasta(bomb))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8_000_000


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MAX_RECORDS", "10 proteins"), ("MAX_BYTES", "expands"), ("MAX_UNTIDY_LINES", "10 lines")],
)
def test_a_file_past_a_limit_is_refused(limit, message, monkeypatch):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(InputError, match=message):
        list(read_fasta(Pipe(repeat((INPUTS / "same-as-clean/numbered-paste.txt").read_bytes()))))


@pytest.mark.parametrize("limit", ["MAX_RECORDS", "MAX_BYTES"])
def test_a_bomb_is_refused_long_before_the_limit_is_parsed(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, {"MAX_RECORDS": 40_000, "MAX_BYTES": 10_000_000}[limit])
    parsed = []
    with pytest.raises(InputError, match="limit"):
        parsed.extend(read_fasta(io.BytesIO(gzip.compress(CLEAN * 10_000))))
    assert 0 < len(parsed) < 10_000


def test_a_repetitive_file_within_the_limits_is_no_bomb():
    data = gzip.compress(CLEAN * 3000) + gzip.compress(CLEAN * 50, 0)
    assert proteins(data) == proteins(CLEAN) * 3050


def test_a_file_at_the_limits_is_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORDS", 5)
    monkeypatch.setattr(limits, "MAX_BYTES", len(CLEAN))
    assert len(read(gzip.compress(CLEAN))) == 5


words = st.text(st.characters(codec="ascii", min_codepoint=33, max_codepoint=126), min_size=1, max_size=12)
sequences = st.text("ACDEFGHIKLMNPQRSTVWY", min_size=10, max_size=200).map("MEEPQLL".__add__)


@seeded
@given(
    entries=st.lists(st.tuples(words, st.lists(words, max_size=3), sequences), min_size=1, max_size=6),
    width=st.integers(1, 80),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    stop=st.sampled_from(["", "*", "."]),
    lower=st.booleans(),
    block=st.integers(8, 600),
)
def test_no_layout_or_block_size_changes_a_record(entries, width, newline, encoding, stop, lower, block):
    lines = []
    for name, description, sequence in entries:
        text = (sequence.lower() if lower else sequence) + stop
        lines += [
            " ".join([f">_{name}", *description]),
            *(text[i : i + width] for i in range(0, len(text), width)),
        ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK", block)
        records = read(newline.join(lines).encode(encoding))
    assert [record[1:4] for record in records] == [(f"_{n}", " ".join(d), s) for n, d, s in entries]


@seeded
@given(st.text("ab >\t\xe9", max_size=8), st.lists(st.sampled_from([PROTEIN, *"LEX*\n-a 1"])).map("".join))
def test_the_shortcut_for_clean_records_agrees_with_the_full_reading(header, text):
    assert read(f">{header}\n{text}\n>last\n{PROTEIN}")[0] == with_line(make_record(1, header, text), 1)


@seeded
@given(st.lists(st.one_of(st.binary(max_size=4), st.sampled_from([b">", b"\n", b"\n>", PROTEIN.encode()]))))
def test_any_bytes_give_sound_records_or_a_refusal(parts):
    try:
        records = read(b"".join(parts))
    except InputError:
        return
    assert [record.number for record in records] == list(range(1, len(records) + 1))
    for record in records:
        assert record.id.split() == [record.id]
        assert record.note if record.skipped else record.sequence.isalpha() and record.sequence.isupper()


@seeded
@given(
    st.lists(
        st.sampled_from([f">a\n{PROTEIN}\n", f" >b\n\n{PROTEIN}\n", f">c\n{PROTEIN}", ">bad\nMK\n"]),
        min_size=1,
    ),
    st.sampled_from(["", "A title\n\n"]),
    st.integers(8, 300),
)
def test_a_skipped_records_note_has_its_line(parts, title, block):
    text = title + "".join(parts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK", block)
        notes = [record.note for record in read(text) if record.skipped]
    lines = [number for number, line in enumerate(text.split("\n"), 1) if ">bad" in line]
    assert [note.rpartition(" (")[2] for note in notes] == [f"line {line})" for line in lines]
