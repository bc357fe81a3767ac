import gzip
import io
import lzma
import tarfile
import tracemalloc
import zipfile
import zlib
from contextlib import closing
from pathlib import Path, PurePosixPath

import pytest

from classifier.core.options import Options
from classifier.core.threads import Cores
from classifier.errors import InputError
from classifier.reading import limits, spool
from classifier.reading.decompressors import zstd
from classifier.reading.queries import Queries
from classifier.reading.sample_names import sample_names
from classifier.reading.samples import open_samples

INPUTS = Path(__file__).parents[2] / "inputs"
CLEAN = (INPUTS / "clean.fasta").read_bytes()
FILES = {
    "a.faa": CLEAN,
    "b/empty.fa": b"",
    "b/genes.ffn.gz": gzip.compress((INPUTS / "genes.fna").read_bytes()),
    "c.faa.gz": gzip.compress(CLEAN * 400)[:-9],  # The fault shows only at its end.
    "d.txt": (INPUTS / "bare-sequence.txt").read_bytes(),
    "reads.fastq": (INPUTS / "refused" / "reads.fastq").read_bytes(),
}


def read(*inputs, **options):
    outcomes, chosen = [], Options(**options)
    inputs = [each if isinstance(each, Path) else (each[0], io.BytesIO(each[1])) for each in inputs]
    with (
        open_samples(inputs, chosen) as found,
        closing(Queries(found, chosen, Cores(2), outcomes.append)) as queries,
    ):
        return list(queries.records()), outcomes


def packed(kind, files):
    file = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    else:
        with tarfile.open(fileobj=file, mode="w:gz") as archive:
            for name, data in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
    return f"all.{kind}", file.getvalue()


@pytest.mark.parametrize("form", ["files", "folder", "zip", "tar.gz", "nested"])
def test_each_file_is_a_sample_with_the_records_that_it_has_alone(form, tmp_path):
    for name, data in (FILES | {".hidden/x.faa": CLEAN, "._a.faa": b"\0\5\x16\7"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    inputs = {
        "files": FILES.items(),
        "folder": [tmp_path],
        "nested": [packed("zip", dict([packed("tar", FILES)]))],
    }
    records, outcomes = read(*inputs.get(form, [packed(form, FILES)]))
    alone = [
        record for name in ("a.faa", "b/genes.ffn.gz", "d.txt") for record in read((name, FILES[name]))[0]
    ]
    assert [record[1:] for record in records] == [record[1:] for record in alone]
    assert [record.number for record in records] == list(range(1, 12))
    assert [(each.name, bool(each.refusal)) for each in outcomes] == [
        *[
            ("a", False),
            ("empty.fa", True),
            ("genes", False),
            ("c", True),
            ("d", False),
            ("reads.fastq", True),
        ]
    ]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (
            ["GCF_000005845.2_ASM584v2_genomic.fna.gz", "bin.1.fa", "bin.2", "E.coli.FASTA.txt"],
            ["GCF_000005845.2_ASM584v2_genomic", "bin.1", "bin.2", "E.coli"],
        ),
        (["/x/a/out/contigs.fasta", "/x/b/out/contigs.fasta", "c.gbff"], ["a_contigs", "b_contigs", "c"]),
        (["x.faa", "x.fna", "x.faa"], ["x.faa", "x.fna", "x.faa_2"]),
        (["-"], [""]),
        (["-", "a\tb\udcff.faa"], ["input", "a_b_"]),
    ],
)
def test_names_are_short_and_unique(paths, names):
    assert sample_names(list(map(PurePosixPath, paths))) == names


def test_a_job_with_no_usable_sample_is_refused_unless_all_are_allowed_to_be_empty():
    empty, late = ("e.faa", b"\n"), ("c.gz", FILES["c.faa.gz"])
    with pytest.raises(InputError, match=r"None of the 2 files.*e.faa: The file is empty.*c: .*cut short"):
        read(empty, late, allow_empty=True)
    assert read(empty, empty, allow_empty=True)[0] == []


def test_a_damaged_archive_gives_none_of_its_files():
    name, data = packed("tar.gz", {"x.faa": CLEAN, "y.faa": CLEAN * 200})
    records, outcomes = read((name, data[:-8] + bytes(8)), ("a.faa", CLEAN))
    assert {record.sample for record in records} == {"a"} and "damaged" in outcomes[0].refusal


def test_a_large_sample_waits_on_disk(monkeypatch):
    whole = read(("a", CLEAN * 20))
    monkeypatch.setattr(spool, "_BATCH_RESIDUES", 1000)
    assert read(("a", CLEAN * 20)) == whole


def test_memory_does_not_grow_with_the_number_of_samples(tmp_path):
    (path := tmp_path / "a.faa").write_bytes(CLEAN * 40)

    def peak(count):
        with open_samples([path] * count) as found:
            tracemalloc.start()
            assert sum(1 for _ in Queries(found, Options(), Cores(1), bool).records()) == 200 * count
            size = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return size

    assert peak(60) < 2 * peak(6)


def test_limits_refuse_the_whole_job(monkeypatch):
    name, data = packed("zip", {"a": CLEAN, "b": CLEAN, "c": CLEAN})
    with (
        pytest.raises(InputError, match="expands past"),
        open_samples([(name, io.BytesIO(data))], max_unpacked=2 * len(CLEAN)),
    ):
        pytest.fail("It was unpacked.")
    monkeypatch.setattr(limits, "MAX_SAMPLES", 2)
    with pytest.raises(InputError, match="limit of 2"):
        read((name, data))


def with_window(kind, bits):
    """A small file that states a large window."""
    if kind == "zstd":
        compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 20})
        data = bytearray(compressor.compress(CLEAN) + compressor.flush())
        data[5] = (bits - 10) << 3
    else:
        data = bytearray(lzma.compress(CLEAN, preset=0))
        data[16] = 2 * (bits - 12)
        data[20:24] = zlib.crc32(data[12:20]).to_bytes(4, "little")
    return "a", bytes(data)


@pytest.mark.parametrize("kind", ["zstd", "xz"])
def test_a_window_past_the_limit_is_refused(kind):
    assert len(read(with_window(kind, 27))[0]) == 5
    with pytest.raises(InputError, match="window of more than 128 MB"):
        read(with_window(kind, 28))


def test_streams_of_xz_may_be_joined():
    assert len(read(("a", lzma.compress(CLEAN) + bytes(8) + lzma.compress(CLEAN)))[0]) == 10


@pytest.mark.parametrize("kind", [tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME])
@pytest.mark.parametrize("first", [True, False])
def test_a_huge_tar_header_is_not_read_into_memory(kind, first):
    plain, entry = tarfile.TarInfo("a.faa"), tarfile.TarInfo("header")
    entry.type, entry.size = kind, 30_000_000
    data = gzip.compress(
        (b"" if first else plain.tobuf()) + entry.tobuf(tarfile.GNU_FORMAT) + bytes(entry.size), 1
    )
    tracemalloc.start()
    with pytest.raises(InputError, match="absurd size"):
        read(("a.tar.gz", data))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000
