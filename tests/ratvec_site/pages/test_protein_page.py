"""How the page words each kind of answer. A real prediction is changed into the case at hand."""

import re
from html import unescape

import numpy as np
import pytest
from django.utils.html import strip_tags

from classifier.core.references import Family
from classifier.output.predictions import Answer, ProfileMatch
from ratvec_site.catalogue.models import ModelVersion
from ratvec_site.jobs import results

NO_NEIGHBOUR = dict.fromkeys(("neighbour", "identity", "coverage", "evalue", "distance"))


@pytest.fixture
def real(finished_job):
    """With two families."""
    predictions = (results.of_record(finished_job, record)[0] for record in range(1, 6))
    return next(each for each in predictions if len(each.answer.families) == 2)


@pytest.fixture
def shown(client, finished_job, real, monkeypatch):
    """Call it for the words of the page."""

    def shown(**changes):
        monkeypatch.setattr(results, "of_record", lambda *_: [real._replace(**changes)])
        page = client.get(f"{finished_job.get_absolute_url()}proteins/{real.row.record}/").text
        return " ".join(unescape(strip_tags(page)).split())

    return shown


def test_each_family_has_its_own_confidence(shown, real):
    first, second = real.answer.families
    page = shown(answer=real.answer._replace(confidences=(0.999, 0.42)))
    assert re.search(f"{first.id}.*?>99% Almost certain .*?{second.id}.*?42% Uncertain", page)


def test_the_verdict_names_all_of_the_neighbours_families(shown, real):
    own, other = real.answer.families
    page = shown(answer=Answer((own,), (0.9,), (own,)))
    assert other.name in re.search(r"belongs to (.*?)\. It is", page)[1]


def test_a_parent_comes_with_the_sisters_in_the_running_and_other_near_misses_apart(shown):
    name = "KPC family carbapenem-hydrolyzing class A beta-lactamase"
    sisters = (Family("KPC-2", name, parent="KPC"), 0.5), (Family("KPC-3", name, parent="KPC"), 0.04)
    page = shown(answer=Answer((Family("KPC"),), (0.99,), (), (*sisters, (Family("TEM"), 0.2))))
    assert "In the running: KPC-2 (50%), KPC-3 (4%)." in page
    assert "Weighed, but not assigned: TEM (20%)." in page


def test_a_neighbour_can_be_a_known_non_member(shown, real):
    neighbours = [real.neighbours[0]._replace(families=())]
    page = shown(answer=Answer(), regions=[], neighbours=neighbours)
    assert "is known to belong to none of the model's families" in page
    assert "Take that as a hint" not in page


def test_a_family_without_neighbours_is_backed_by_its_profile(shown, real):
    match = ProfileMatch("w" * 20, 55.5, 1e-12, 3, 12, 6, 15, "10M")
    regions = [real.regions[0]._replace(neighbours=[], profile=match)]
    page = shown(row=real.row._replace(**NO_NEIGHBOUR), regions=regions, neighbours=[])
    assert "The evidence is the alignment with the family's profile" in page
    assert f"3 {real.record.sequence[2:12]} {'W' * 10} 6" in page
    assert "Nearest labelled proteins" not in page


def test_of_many_profiles_the_first_are_shown_and_any_other_when_chosen(shown, real, client, finished_job):
    matches = [ProfileMatch("w" * 20, bits, 1e-12, 3, 12, 6, 15, "10M") for bits in range(701, 731)]
    page = shown(regions=[real.regions[0]._replace(profile=match) for match in matches])
    assert "712.0" in page and "713.0" not in page and "And 18 more." in page
    last = client.get(f"{finished_job.get_absolute_url()}proteins/{real.row.record}/?region=30").text
    assert "730.0" in last and "701.0" not in last


def test_an_unassigned_protein_is_first_told_what_the_model_lacks_and_keeps_its_clan(shown, real):
    ModelVersion.objects.update(source={"caveat": "It covers little."})
    row = real.row._replace(status="unassigned", note="nothing is alike.", **NO_NEIGHBOUR)
    page = shown(row=row, answer=Answer(clans=("CL0023",)), regions=[], neighbours=[])
    assert re.search("may be missing from the model.*It covers little.*clan CL0023.*Nothing is alike", page)
    assert "nearest labelled protein" not in page


def test_a_zero_vector_has_no_place_on_a_map(shown, real):
    assert "Among the nearest families" in shown()
    assert "Among the nearest families" not in shown(vector=np.zeros_like(real.vector))


def test_the_users_own_conditions_are_named_where_they_hold_a_family_back(client, submit, work):
    job = submit(min_identity=100, min_coverage=99.5)
    work()
    pages = [client.get(f"{job.get_absolute_url()}proteins/{record}/").text for record in range(1, 6)]
    assert any("assigns only from 100% identity and 99.5% coverage" in page for page in pages)


def test_each_function_says_where_it_came_from(shown, real):
    page = shown(row=real.row._replace(ec="1.2.1.12"))
    assert re.search(
        f"Product {re.escape(real.row.product)} Family \\w+ EC .*? Neighbour {real.row.neighbour}", page
    )
    page = shown(row=real.row._replace(product="Mine"), record=real.record._replace(product="Mine"))
    assert "Product Mine Your file" in page
