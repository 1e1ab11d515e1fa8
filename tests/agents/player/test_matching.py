import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.player.matching import closest, key_of

NAMES = ["Queen", "Queen Latifah", "The Beach Boys", "Burt Bacharach", "AC/DC", "MØ", "Guns N' Roses"]
NAMES += ["Pyotr Ilyich Tchaikovsky", "Symphony No. 15", "The The"]


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("queen", ["Queen"]),
        ("acdc", ["AC/DC"]),
        ("mo", ["MØ"]),
        ("guns and roses", ["Guns N' Roses"]),
        ("chaikovski", ["Pyotr Ilyich Tchaikovsky"]),
        ("the the", ["The The"]),
        ("Bach", []),
        ("symphony no 51", []),
    ],
)
def test_closest(words, meant):
    assert closest(key_of(words), [key_of(name) for name in NAMES]) == [key_of(name) for name in meant]


@given(st.lists(st.text(min_size=1), min_size=1, max_size=5))
def test_every_name_finds_itself(names):
    keys = [key_of(name) for name in names]
    assert keys[0] in closest(keys[0], keys)
