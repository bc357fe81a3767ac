"""Samples, their comparison, genes along a contig, and functions."""

import re
from xml.etree import ElementTree

import pytest

from classifier.output.predictions import Answer
from classifier.output.results import Results
from ratvec_site.catalogue.models import Build, Kind, ModelVersion
from worker import tasks

TRX, DHFR = "PF00085", "PF00186"


@pytest.fixture
def finish(submit, work):
    def finish(files, **options):
        job = submit(files, **options)
        work()
        return job.get_absolute_url()

    return finish


@pytest.fixture(scope="module")
def fasta(small_reference):
    """Call it with families, for a member of each."""
    members = {p.families: p.sequence for p in small_reference.proteins}
    return lambda *families: "".join(f">g{n}\n{members[f,]}\n" for n, f in enumerate(families, 1)).encode()


def counts(response):
    return {each["name"]: each["count"] for each in response.context["sets"]}


def ids(response):
    return [(entry["row"].sample, entry["row"].id) for entry in response.context["entries"]]


@pytest.mark.usefixtures("workers_read")
def test_each_input_has_a_row_that_says_what_it_was_taken_for(client, submit, work, fasta, contig):
    url = submit({"a.faa": fasta(TRX, DHFR, TRX), "blank.faa": b"", "c.fna": contig(4)}).get_absolute_url()
    tasks.run_next()
    assert "2 of 3 samples done" in client.get(url).text
    work()
    page = client.get(url)
    first, refused, called = page.context["samples"]
    assert (first["sample"].name, first["assigned"], first["families"]) == ("a", 3, 2)
    assert "empty" in refused["sample"].refusal
    assert "Pyrodigal" in called["sample"].taken
    assert called["sample"].taken in page.text
    assert ids(client.get(url, {"sample": "a"})) == [("a", "g1"), ("a", "g2"), ("a", "g3")]


@pytest.mark.parametrize("chunks", ["one", "many"])
def test_a_family_that_only_a_twin_was_given_is_a_near_miss(
    client, finish, fasta, monkeypatch, request, chunks
):
    if chunks == "many":
        request.getfixturevalue("tiny_chunks")
    real = Results.answers

    def answers(results):
        pairs = zip(results.records, real(results), strict=True)
        return [Answer() if (record.sample, record.id) == ("b", "g2") else answer for record, answer in pairs]

    monkeypatch.setattr(Results, "answers", answers)
    both = fasta(TRX, DHFR)
    known = finish({"a.faa": both, "b.faa": both})
    assert counts(client.get(f"{known}comparison/"))["near"] == 0
    url = finish({"a.faa": both, "b.faa": both[:-40] + b"W" + both[-40:]})
    page = client.get(f"{url}comparison/")
    assert counts(page) == {"varying": 1, "core": 1, "shared": 0, "unique": 1, "near": 1}
    link = re.search(r'href="([^"]*near_miss[^"#]*)', page.text)[1].replace("&amp;", "&")
    assert ids(client.get(link)) == [("b", "g2")]
    assert "A nearly identical protein of this job has" in client.get(f"{url}proteins/4/").text


def test_a_true_absence_is_no_near_miss_and_small_groups_are_said_to_be_so(client, finish, fasta):
    url = finish({"a.faa": fasta(TRX, DHFR, DHFR), "b.faa": fasta(TRX), "c.faa": fasta(TRX)}) + "comparison/"
    assert "both groups" in client.post(url, {"a": [0], "b": [0, 1]}).text
    assert "every sample" in client.post(url, {"a": [0, 1, 2]}).context["form"].non_field_errors()[0]
    page = client.post(url, {"a": [0]}, follow=True)
    assert counts(page)["near"] == counts(page)["groups"] == 0
    assert "Groups this small" in page.text
    table = client.get(f"{url}differences.tsv", {"groups": "abb"}).text.splitlines()
    assert table[1:] == [f"{DHFR}\tDHFR_1\t1\t0\t2\t0\t0\t0\t0.3333333\t0.3333333"]


@pytest.mark.parametrize(
    "query", ["", "groups=ab", "groups=aa", "groups=%00", "show=x&page=9&samples=x", "search=zz"]
)
@pytest.mark.parametrize("assigned", [True, False])
def test_figures_are_whole_documents_whatever_the_names_and_the_address(
    client, finish, fasta, query, assigned
):
    text = fasta(TRX) if assigned else b">short\nMK\n>unlike\n" + b"MKWHCDE" * 3
    url = finish({"<a>&'\".faa": text, "b.faa": text}, name="<&>") + "comparison/"
    assert client.get(f"{url}?{query}").status_code == 200
    for figure in ("overview", "heat-map"):
        words = "".join(ElementTree.fromstring(client.get(f"{url}{figure}.svg?{query}").content).itertext())
        assert "<a>&'\"" in words
        assert "model small:1" in words


def test_lists_of_samples_keep_their_names_as_text_and_what_was_chosen(client, finish, fasta):
    url = finish({'<a>&".faa': fasta(TRX), "b.faa": fasta(DHFR)})
    name = "&lt;a&gt;&amp;&quot;"
    assert f'<option value="{name}" selected>{name}</option>' in client.get(url, {"sample": '<a>&"'}).text
    page = client.get(f"{url}comparison/", {"groups": "ba"}).text
    assert re.findall(r'<option value="(\d)" selected>(.*?)<', page) == [("1", "b"), ("0", name)]


def test_many_samples_are_shown_some_at_a_time(client, finish, fasta, monkeypatch):
    for name, most in {
        "comparison.SAMPLES_A_PAGE": 2,
        "heat_maps.NAMED_ROWS": 2,
        "heat_maps.OVERVIEW_ROWS": 2,
    }.items():
        monkeypatch.setattr(f"ratvec_site.pages.{name}", most)
    url = finish({f"s{n}.faa": fasta(DHFR if n % 2 else TRX) for n in range(4)}) + "comparison/"
    pages = [client.get(url, {"samples": n}).context["heat_map"]["columns"] for n in (1, 2)]
    assert sorted(sorted(column["name"] for column in page) for page in pages) == [["s0", "s2"], ["s1", "s3"]]


def test_a_gene_is_shown_among_those_of_its_own_contig_and_sample(client, finish, contig):
    url = finish({"a.fna": contig(3, "one") + contig(3, "two"), "b.fna": contig(3, "two")})
    rows = [entry["row"] for entry in client.get(url).context["entries"]]
    own = [row for row in rows if (row.sample, row.contig) == ("a", "two")]
    genes = client.get(f"{url}proteins/{own[0].record}/").context["locus"]["genes"]
    assert [gene["row"] for gene in genes] == own
    assert [gene["own"] for gene in genes] == [True] + [False] * (len(own) - 1)
    assert all((gene["colour"] != "none") == bool(gene["row"].family) for gene in genes)


def test_a_job_of_no_proteins_has_its_pages(client, finish):
    url = finish({"blank.faa": b""}, allow_empty=True)
    assert "No record matches" in client.get(url).text
    assert "The job has none" in client.get(f"{url}all/family/").text
    assert b"".join(client.get(f"{url}results.tsv")).count(b"\n") == 1


def test_the_form_shows_the_first_builds_progress(client, db):
    Build.objects.create(kind=Kind.STARTER, name="starter", step="Indexing the profiles", share=0.4)
    page = client.get("/").text
    assert "Indexing the profiles" in page
    assert 'value="0.400"' in page
    assert "no model yet" not in page


def test_a_job_that_waits_for_a_rebuild_shows_its_progress(client, submit, model):
    job = submit()
    ModelVersion.objects.update(recipe="earlier")
    Build.objects.create(kind=Kind.REBUILD, base=model, name=model.name, step="Learning", share=0.7)
    for url in ("/", job.get_absolute_url()):
        assert 'value="0.700"' in client.get(url).text


def test_functions_are_summed_up_listed_and_filtered(client, finish, fasta, monkeypatch):
    real, cells = Results.table, {TRX: ("GO:0000001;GO:0000002", "1.8.4.2"), DHFR: ("GO:0000002", "1.5.1.3")}

    def table(results):
        go, ec = zip(*map(cells.get, real(results)["family"]), strict=True)
        return real(results) | {"go": go, "ec": ec}

    monkeypatch.setattr(Results, "table", table)
    url = finish({"a.faa": fasta(TRX, DHFR, DHFR)})
    go, ec, product = (
        [(each["term"].name or each["term"].id, each["proteins"]) for each in kind["chart"]]
        for kind in client.get(url).context["functions"]
    )
    assert (go, ec) == ([("GO:0000002", 3), ("GO:0000001", 1)], [("Oxidoreductases", 3)])
    assert "Dihydrofolate reductase" in product[0][0]
    for query, count in {"ec=1.5": 2, "ec=1.5.1.33": 0, "go=GO:0000001": 1, "search=1.8.4": 1}.items():
        assert len(ids(client.get(f"{url}?{query}"))) == count, query
    assert len(ids(client.get(url, {"product": product[0][0]}))) == 2
    assert [each["term"].id for each in client.get(f"{url}all/ec/?search=8").context["terms"]] == ["1.8.4.2"]
