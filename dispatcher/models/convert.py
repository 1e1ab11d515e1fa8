"""Turns a publisher's safetensors, in the Llama layout, into a quantised GGUF file. No PyTorch needed."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from dispatcher.models.errors import ModelError

DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


def _descriptions(folder: Path) -> list[dict[str, Any]]:
    return [json.loads((folder / name).read_bytes()) for name in DESCRIPTIONS]


def check(folder: Path) -> None:
    """Refuse what would convert to a model that talks nonsense."""
    config, tokenizer, chat = _descriptions(folder)
    splitters = [step["type"] for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])]
    if (
        config.get("model_type") != "llama"
        or config.get("rope_scaling")
        or splitters != ["Digits", "ByteLevel"]
        or not isinstance(chat.get("chat_template"), str)
    ):
        raise ModelError("I can only convert chat models built like SmolLM2. Name a GGUF edition of it.")


def _tensors(folder: Path) -> Iterator[tuple[str, NDArray[np.float32], int]]:
    """Each tensor's name, values and stored size, one in memory at a time."""
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(length))
            header.pop("__metadata__", None)
            for name, entry in header.items():
                start, end = entry["data_offsets"]
                file.seek(8 + length + start)
                values = np.frombuffer(file.read(end - start), _STORED_AS[entry["dtype"]])
                if entry["dtype"] == "BF16":  # The upper half of a float32.
                    values = (values.astype(np.uint32) << 16).view(np.float32)
                yield name, values.astype(np.float32, copy=False).reshape(entry["shape"]), end - start


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def _add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any], template: str) -> None:
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)


def to_gguf(folder: Path, target: Path, quantisation: str, advance: Callable[[int], None]) -> None:
    config, tokenizer, chat = _descriptions(folder)
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_tokenizer(writer, tokenizer, chat["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, values, size in _tensors(folder):
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs, where the publisher rotates the two halves of a head.
            values = values.reshape(count, 2, -1, values.shape[-1]).swapaxes(1, 2).reshape(values.shape)
        # The vocabulary's weights lose the most from rounding.
        precision = "F32" if values.ndim == 1 else quantisation if ".layers." in name else "Q8_0"
        kind = gguf.GGMLQuantizationType[precision]
        ours = names.get_name(name, try_suffixes=(".weight",))
        if ours is None:
            raise ModelError(f"I don't know where its tensor {name} belongs. Name a GGUF edition of it.")
        writer.add_tensor(ours, gguf.quantize(values, kind), raw_dtype=kind)
        advance(size)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
