from functools import cache

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from ratvec_site.accounts import tokens


@pytest.fixture
def client_of():
    """Call it for a client with a user's token."""
    return cache(lambda user: Client(headers={"Authorization": f"Bearer {tokens.create(user, 'test')[1]}"}))


@pytest.fixture
def post(model, client, proteins):
    def post(fasta=None, client=client, headers=None, **fields):
        file = SimpleUploadedFile("genome.faa", proteins(2) if fasta is None else fasta)
        return client.post("/api/v1/jobs/", {"file": file, **fields}, headers=headers)

    return post


@pytest.fixture
def detail():
    """Call it to check the one shape of errors, and get the cause."""

    def detail(response, status):
        assert (response.status_code, response["Content-Type"]) == (status, "application/problem+json")
        assert response.json().keys() == {"type", "title", "status", "detail"}
        return response.json()["detail"]

    return detail
