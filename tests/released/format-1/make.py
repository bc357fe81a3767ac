"""Write `stored.tar.xz` with release 25eb5d3: `PYTHONPATH=CHECKOUT python -P make.py CHECKOUT`.

It is kept to show what the archive holds. The archive itself is never made again.
"""

import io
import json
import os
import shutil
import sys
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path

RELEASE = Path(sys.argv[1]).absolute()
ARCHIVE = Path(__file__).absolute().with_name("stored.tar.xz")
INPUTS, STARTER = RELEASE / "tests" / "inputs", RELEASE / "classifier" / "data"
FAMILIES = ["PF00163", "PF01479", "PF00044", "PF02800", "PF00085", "PF00186", "PF00121", "PF00578", "PF00011"]
WORDS = ["protein", "family", "domain", "sequence", "residue", "neighbour", "profile", "alignment"]


def ratvec(*arguments):
    from ratvec_site.cli import main

    assert not main(list(map(str, arguments)))


def write_reference():
    from classifier.reading.references import read_reference

    whole = read_reference([STARTER / "reference.fasta.xz"], labels=STARTER / "domains.tsv.xz")
    members = defaultdict(list)
    for protein in whole.proteins:
        if len(protein.sequence) < 350 and set(protein.families) <= set(FAMILIES):
            for family in protein.families:
                members[family].append(protein)
    chosen = {protein.id: protein for family in FAMILIES for protein in members[family][:8]}.values()
    Path("reference.fasta").write_text("".join(f">{p.id}\n{p.sequence}\n" for p in chosen))
    rows = [  # Every third protein has no coordinates.
        (p.id, label.family, *((label.start, label.end) if number % 3 else ("", "")))
        for number, p in enumerate(chosen)
        for label in p.labels
    ]
    table = [("id", "family", "start", "end"), *rows]
    Path("labels.tsv").write_text("".join("\t".join(map(str, row)) + "\n" for row in table))
    header, *lines = (STARTER / "families.tsv").read_text().splitlines(keepends=True)
    Path("families.tsv").write_text(header + "".join(line for line in lines if line[:7] in FAMILIES))


def write_models():
    for method in ("default", "paper"):
        tables = "--labels", "labels.tsv", "--families", "families.tsv"
        ratvec("build", "reference.fasta", *tables, "--method", method, "-o", f"stored/{method}")
    Path("words.txt").write_text("\n".join(WORDS))
    Path("typos.txt").write_text("protien\nfamly\ndomain\nsequense\n")
    ratvec("spelling", "build", "words.txt", "-o", "stored/spelling")
    ratvec("spelling", "correct", "typos.txt", "-m", "stored/spelling", "-o", "stored/gave/spelling.tsv")


def write_service():
    ratvec("models", "import", "stored/default", "--name", "lab", "--default")
    ratvec("models", "import", "stored/paper", "--name", "paper")
    ratvec("models", "export", "lab", "-o", "stored/lab-1.zip")

    from django.contrib.auth.models import User
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.db import connection
    from django.test import Client

    from ratvec_site.accounts import tokens
    from ratvec_site.accounts.callers import Caller
    from ratvec_site.catalogue import builds
    from ratvec_site.catalogue.models import Build
    from ratvec_site.jobs import queue, submission
    from worker import tasks

    user = User.objects.create_user("alice", password="alice's password")
    token = tokens.create(user, "pipeline")[1]
    client = Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"})
    submission.CHUNK_RESIDUES = 500  # Several chunks to a job.
    jobs = {}

    def submit(name, *files, **options):
        fasta = b"".join((INPUTS / file).read_bytes() for file in files)
        jobs[name] = submission.submit(Caller(user), io.BytesIO(fasta), name=name, **options).id

    for name, model in (("finished", "lab"), ("finished-paper", "paper")):
        submit(name, "clean.fasta", "mixed-records.fasta", model=model)
        while tasks.run_next():
            pass
        for format in ("tsv", "jsonl"):
            response = client.get(f"/api/v1/jobs/{jobs[name]}/results.{format}")
            Path(f"stored/gave/{name}.{format}").write_bytes(response.getvalue())
    submit("failed", "clean.fasta")
    tasks.run_next()  # It keeps this chunk's results.
    queue.fail(queue.claim(), "The service's disk is full.")
    submit("queued", "clean.fasta")

    upload = SimpleUploadedFile("reference.fasta", Path("reference.fasta").read_bytes())
    builds.submit(build := Build(name="unlabelled"), [("reference", upload)])
    build.give_up("The reference has no labelled protein.")
    Path("stored/gave/service.json").write_text(json.dumps({"token": token, "jobs": jobs}, default=str))
    connection.close()
    shutil.rmtree("stored/data/broker")  # Messages name no job, but they do name this machine.


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.environ["RATVEC_DATA_DIR"] = f"{scratch}/stored/data"
    Path("stored/gave").mkdir(parents=True)
    write_reference()
    write_models()
    write_service()
    with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        archive.add("stored", ".", filter=anonymous)
