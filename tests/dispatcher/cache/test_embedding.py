import os

import numpy as np
import pytest

from dispatcher.cache.embedding import WORD_WIDTH, load_encoder
from dispatcher.models.install import embedding_folder


@pytest.fixture
def encoder():
    if not embedding_folder() and os.environ.get("CI") != "true":
        pytest.skip("the embedding model is not installed")
    return load_encoder(embedding_folder())


def test_requests_that_mean_alike_are_near(encoder):
    louder, volume, weather = (
        encoder.encode(text.split())[0] for text in ("make it louder", "raise the volume", "will it rain")
    )
    assert louder @ volume > louder @ weather + 0.2
    assert np.linalg.norm(louder) == pytest.approx(1)


def test_every_word_has_one_row_however_it_splits(encoder):
    words = ["play", "Rachmaninoff", "\u200b", "🎵", "x" * 500, "\ud800", "[SEP]"]
    rows = encoder.encode(words)[1]
    assert rows.shape == (len(words), WORD_WIDTH)
    assert np.isfinite(rows).all()


def test_a_damaged_model_is_done_without(tmp_path, caplog):
    (tmp_path / "model.onnx").write_bytes(b"not a model")
    assert load_encoder(tmp_path) is None
    assert "cannot be used" in caplog.text
