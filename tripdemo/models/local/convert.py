"""A model's safetensors as a quantised GGUF file, one tensor at a time and without torch."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

# By the configuration's `model_type`, which is also llama.cpp's name for the architecture.
_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe", "granite": "refact"}
_ROWS_AT_ONCE = 1024

Kind = gguf.GGMLQuantizationType


def convert(folder: Path, target: Path, quantisation: str, on_progress: Callable[[float], object]) -> None:
    config, tokenizer, special = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    if "chat_template" not in special:
        special["chat_template"] = (folder / "chat_template.jinja").read_text("utf-8")
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    _describe_model(writer, config)
    _describe_tokenizer(writer, config, tokenizer, special)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    shapes, shards = {}, {}
    for shard in sorted(folder.glob("*.safetensors")):
        with safe_open(shard, "numpy") as tensors:
            for name in tensors.keys():  # noqa: SIM118
                shapes[name], shards[name] = tensors.get_slice(name).get_shape(), shard
    kinds = {name: _kind(name, shape, getattr(Kind, quantisation)) for name, shape in shapes.items()}
    for name, shape in shapes.items():
        size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kinds[name])))
        renamed = names.get_name(name, try_suffixes=(".weight",)) or name
        writer.add_tensor_info(renamed, shape, np.dtype(np.float32), size, raw_dtype=kinds[name])
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, name in enumerate(shapes, 1):
            writer.write_tensor_data(_quantised(_read(shards[name], name, config), kinds[name]))
            on_progress(done / len(shapes))
    finally:
        writer.close()


def _kind(name: str, shape: list[int], wanted: Kind) -> Kind:
    if len(shape) == 1:
        return Kind.F32
    # The embedding is also the output layer, where four bits would blur the logprobs.
    return Kind.Q8_0 if "embed_tokens" in name or "lm_head" in name else wanted


def _read(weights: Path, name: str, config: dict[str, Any]) -> NDArray[Any]:
    # Opened anew for each tensor: one lasting memory map would grow to the size of the file.
    with safe_open(weights, "numpy") as tensors:
        tensor: NDArray[Any] = tensors.get_tensor(name)
    for part, heads in (("q_proj", "num_attention_heads"), ("k_proj", "num_key_value_heads")):
        if part in name:  # llama.cpp rotates neighbouring rows, where transformers pairs a head's two halves
            halves = tensor.reshape(config[heads], 2, -1, tensor.shape[1])
            return halves.transpose(0, 2, 1, 3).reshape(tensor.shape)
    return tensor


def _quantised(tensor: NDArray[Any], kind: Kind) -> NDArray[Any]:
    if kind == Kind.F32:
        return tensor.astype(np.float32)
    pieces = (tensor[row : row + _ROWS_AT_ONCE] for row in range(0, len(tensor), _ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(piece.astype(np.float32), kind) for piece in pieces])


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], special: dict[str, Any]
) -> None:
    ids = tokenizer["model"]["vocab"] | {added["content"]: added["id"] for added in tokenizer["added_tokens"]}
    # An added token that is taken for a normal one, as <think> may be, is split into pieces in a prompt.
    types = {
        added["content"]: gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        for added in tokenizer["added_tokens"]
    }
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(special["chat_template"])
