"""The small embedding model: a vector for a request, and one for each of its words in context."""

import logging
import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# The last layer is all about the sentence. Earlier ones say more about each word's part in it.
_LAYERS = [f"/encoder/layer.{number}/output/LayerNorm/Add_1_output_0" for number in (1, 3)]
WIDTH = 384
WORD_WIDTH = WIDTH * len(_LAYERS)
_MOST_PIECES = 6  # of one word, so that a long run of letters costs no more than a long word

log = logging.getLogger(__name__)


def _also_output(name: str) -> bytes:
    """Appended to an ONNX file, makes an inner value an output: protobuf merges messages laid end to end."""
    message = name.encode()
    for field in (1, 12, 7):  # ValueInfoProto.name, in GraphProto.output, in ModelProto.graph
        message = bytes([field << 3 | 2, len(message)]) + message
    return message


class Encoder:
    """all-MiniLM-L6-v2, from a folder that holds model.onnx and tokenizer.json."""

    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # By default it reports its use to Microsoft.
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # A request is too short to gain from threads, and they stall when the cores are busy.
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        self.folder = folder
        model = (folder / "model.onnx").read_bytes() + b"".join(map(_also_output, _LAYERS))
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._session._model_bytes = None  # Its copy of the file, kept only to change providers.
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._opening, self._closing = self._tokenizer.encode("", padding=None).ids
        self._pieces = lru_cache(maxsize=20_000)(self._split)

    def _split(self, word: str) -> list[int]:
        text = word.encode(errors="replace").decode()
        ids = self._tokenizer.encode(text, add_special_tokens=False, padding=None).ids
        return list(ids[:_MOST_PIECES]) or [self._closing]

    def encode(self, words: Sequence[str]) -> tuple[Floats, Floats]:
        """The sentence's unit vector, and a row for each word.

        Always one sentence at a time: the model is quantised by batch, so company would change the result.
        """
        pieces = [self._pieces(word) for word in words]
        ids = np.array(
            [[self._opening, *(piece for word in pieces for piece in word), self._closing]], np.int64
        )
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        last, *inner = (output[0] for output in self._session.run(None, inputs))
        hidden = np.hstack(inner)
        sizes = np.array([len(word) for word in pieces])
        rows = np.add.reduceat(hidden[1:-1], np.cumsum(sizes) - sizes) / sizes[:, None]
        sentence = last.mean(axis=0)
        return sentence / np.linalg.norm(sentence), rows.astype(np.float32)


@lru_cache(maxsize=1)
def _open(folder: Path) -> Encoder:
    return Encoder(folder)


def load_encoder(folder: Path | None) -> Encoder | None:
    """Blocks on first use. None when the model is missing or damaged: the judge then reads spelling alone."""
    try:
        return _open(folder) if folder else None
    except Exception as error:  # onnxruntime and tokenizers raise nothing more specific
        log.warning("The embedding model in %s cannot be used: %s", folder, error)
        return None
