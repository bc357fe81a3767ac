"""The two references that come from their publishers: Swiss-Prot, and Pfam with Swiss-Prot."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from filelock import FileLock, Timeout

from classifier.core.progress import Progress
from classifier.core.references import Reference
from classifier.errors import InputError
from classifier.reading.references import read_reference
from ratvec_site.catalogue import files
from ratvec_site.catalogue.fetching import pfam, uniprot
from ratvec_site.catalogue.fetching.downloads import Downloader, DownloadError, Refused, fault_of
from ratvec_site.catalogue.models import SOURCE_NAMES, Kind

CREDIT = (
    "Sequences, labels and functions: UniProt Consortium (CC BY 4.0). Families: Pfam and InterPro "
    "(EMBL-EBI, CC0). Terms: Gene Ontology Consortium (CC BY 4.0)."
)
NAMED_SHARE = 0.9  # UniProt lags behind Pfam, so the table lacks a few withdrawn families.
PROFILED_SHARE = 0.99  # With fewer, the library is another, or a part.
EXTRA_PATIENCE = 60  # Seconds. A firewall that lets only UniProt and Pfam through must not cost long.

PROTEINS, CHECKSUMS, VERSION = "swissprot.tsv", "md5_checksums", "Pfam.version.gz"
CLANS, PROFILES, SEEDS = "Pfam-A.clans.tsv.gz", "Pfam-A.hmm.gz", "Pfam-A.seed.gz"
GO, INTERPRO = "pfam2go", "interpro.xml.gz"
NEEDED = {Kind.SWISSPROT: [CLANS], Kind.PFAM: [CLANS, PROFILES, SEEDS]}
EXTRAS = {GO: "GO terms", INTERPRO: "InterPro entries"}  # A model is of use without them, and says so.
_FLAT_FILE = "uniprot_sprot.dat.gz"


class _Fetched(NamedTuple):
    paths: dict[str, Path]
    release: str  # UniProt's, if it is known.
    absent: dict[str, str]  # Why each of these extras is not there.


def fetch(kind: Kind, progress: Progress, by_hand: Path | None = None) -> tuple[Reference, dict[str, str]]:
    """The current release as a reference, and its provenance. `by_hand` holds the files already."""
    if by_hand:
        return _read(kind, _find(kind, by_hand, progress), progress)
    (folder := files.downloads(kind)).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(f"{folder}.lock", timeout=0):
            return _read(kind, _download(kind, folder, progress), progress)
    except Timeout:
        raise InputError(f"{kind.label} is already being fetched on this machine.") from None


def _download(kind: Kind, folder: Path, progress: Progress) -> _Fetched:
    downloader, names, absent = Downloader(progress), [*NEEDED[kind], PROTEINS], {}
    with downloader.client:
        downloader.begin("Asking Pfam for its release", 0)
        checksums: dict[str, str] = {}
        with suppress(Refused):  # A mirror may lack these two. Each file still has gzip's checksum.
            downloader.save(f"{settings.PFAM_URL}/{CHECKSUMS}", folder / CHECKSUMS)
            checksums = pfam.read_checksums((folder / CHECKSUMS).read_text("latin-1"))
        with suppress(Refused):
            downloader.save(f"{settings.PFAM_URL}/{VERSION}", folder / VERSION, checksums.get(VERSION, ""))
            names.append(VERSION)
        for name, end in zip(NEEDED[kind], (0.01, 0.15, 0.22), strict=False):
            downloader.begin(f"Downloading {name} from Pfam", end)
            downloader.save(f"{settings.PFAM_URL}/{name}", folder / name, checksums.get(name, ""))
        extras = [
            (GO, "GO_URL", f"external2go/{GO}", 0.23),
            (INTERPRO, "INTERPRO_URL", INTERPRO, 0.25),
        ]
        for name, setting, path, end in extras:
            if not (root := getattr(settings, setting)):
                absent[name] = f"Pfam came from a mirror, and RATVEC_{setting} names none"
                continue
            downloader.begin(f"Downloading the families' {EXTRAS[name]}", end)
            try:
                downloader.save(f"{root}/{path}", folder / name, patience=EXTRA_PATIENCE)
                names.append(name)
            except DownloadError as error:
                absent[name] = error.cause
        downloader.begin("Asking UniProt for Swiss-Prot", 0.85)
        release = uniprot.save_proteins(downloader, folder / PROTEINS)
    return _Fetched({name: folder / name for name in names}, release, absent)


def _find(kind: Kind, folder: Path, progress: Progress) -> _Fetched:
    """Each file has its publisher's name, though it may have been unpacked, or saved by a browser as .txt."""
    present = {path.name.removesuffix(".gz").removesuffix(".txt"): path for path in sorted(folder.iterdir())}
    wanted = {name: [name] for name in (*NEEDED[kind], *EXTRAS, VERSION, CHECKSUMS)}
    wanted[PROTEINS] = [_FLAT_FILE, PROTEINS]
    paths = {
        name: path
        for name, forms in wanted.items()
        for form in forms
        if (path := present.get(form.removesuffix(".gz")))
    }
    if lacking := [wanted[name][0] for name in (PROTEINS, *NEEDED[kind]) if name not in paths]:
        raise InputError(f"{folder} lacks {', '.join(lacking)}. Download the files under these names.")
    checksums = pfam.read_checksums(paths[CHECKSUMS].read_text("latin-1")) if CHECKSUMS in paths else {}
    checksums.pop(_FLAT_FILE, None)  # Pfam lists its own copy, of an older release.
    for path in paths.values():
        progress(f"Checking {path.name}", 0)
        if fault := fault_of(path, checksums.get(path.name, "")):
            raise InputError(f"{path} cannot be used: {fault}. Download it again.")
    return _Fetched(paths, "", {name: f"the folder has no {name}" for name in EXTRAS if name not in paths})


def _read(kind: Kind, fetched: _Fetched, progress: Progress) -> tuple[Reference, dict[str, str]]:
    paths = fetched.paths
    progress("Reading the proteins and families", 0.85)
    sources = [paths[name] for name in (PROTEINS, PROFILES, GO) if name in paths]
    reference = read_reference(sources, families=paths[CLANS])
    used = {family for protein in reference.proteins for family in protein.families}
    named = sum(bool(reference.families[family].description) for family in used & reference.families.keys())
    if named < NAMED_SHARE * len(used):
        raise InputError(f"Pfam's table names only {named:,} of Swiss-Prot's {len(used):,} families.")
    releases = [f"UniProt {fetched.release}"] * bool(fetched.release)
    if VERSION in paths:
        release, count = pfam.read_version(paths[VERSION])
        releases.append(f"Pfam {release}")
        if kind == Kind.PFAM and len(reference.hmms) < PROFILED_SHARE * count:
            raise InputError(
                f"{PROFILES} has {len(reference.hmms):,} of Pfam {release}'s {count:,} profiles."
            )
    if kind == Kind.PFAM:
        progress("Reading the seed alignments", 0.95)
        _add_seed_members(reference, paths[SEEDS], reference.hmms.keys() - used)
    if INTERPRO in paths:
        progress("Reading InterPro's entries", 0.98)
        for id, entry in pfam.interpro_entries(paths[INTERPRO]).items():
            if family := reference.families.get(id):
                reference.families[id] = family._replace(annotations=family.annotations + entry)
    source = {"name": SOURCE_NAMES[kind], "release": ", ".join(releases), "credit": CREDIT}
    if lacks := [f"Its families have no {EXTRAS[name]}: {cause}." for name, cause in fetched.absent.items()]:
        reference.report += lacks
        source["lacks"] = " ".join(lacks)
    return reference, source


def _add_seed_members(reference: Reference, path: Path, families: set[str]) -> None:
    """Each family gets neighbours to show. A reference holds a sequence, and an id, only once."""
    taken = {text for protein in reference.proteins for text in (protein.id, protein.sequence)}
    before, served = len(reference.proteins), set[str]()
    for member in pfam.seed_members(path, families):
        if taken.isdisjoint(names := (member.id, member.sequence)):
            taken.update(names)
            served.update(member.families)
            reference.proteins.append(member)
    reference.report.append(
        f"Families with no protein in Swiss-Prot: {len(families):,}. {len(served):,} of them got "
        f"{len(reference.proteins) - before:,} members from their seed alignments."
    )
