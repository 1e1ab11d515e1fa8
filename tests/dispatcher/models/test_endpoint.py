import pytest

from dispatcher.models.endpoint import Endpoint
from dispatcher.models.errors import ModelError


@pytest.mark.parametrize(
    ("given", "url", "is_local"),
    [
        ("http://localhost:11434", "http://localhost:11434/v1", True),
        ("http://[::1]:8080/v1/", "http://[::1]:8080/v1", True),
        ("https://Models.example/api/v1/chat/completions", "https://models.example/api/v1", False),
        ("https://localhost.example/v1", "https://localhost.example/v1", False),
        ("https://mine.openai.azure.com/", "https://mine.openai.azure.com/openai/v1", False),
    ],
)
def test_addresses_are_read_as_providers_give_them(given, url, is_local):
    endpoint = Endpoint.parse(given)
    assert (endpoint.url, endpoint.is_local) == (url, is_local)


@pytest.mark.parametrize(
    "given",
    [
        "",
        "gpt",
        "ftp://a.example",
        "http://",
        "http://a.example:x",
        "http://me:secret@a.example",
        "http://a.example?key=secret",
    ],
)
def test_bad_addresses_are_refused_without_being_repeated(given):
    with pytest.raises(ModelError) as refusal:
        Endpoint.parse(given)
    assert "secret" not in str(refusal.value)
