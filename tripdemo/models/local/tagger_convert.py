"""Adds an adapter to a RoBERTa model's weights, and writes the sum in 8 bits for CTranslate2.

It is run by path, with the base model's folder, the adapter's file and the folder to write.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from safetensors.numpy import load_file
from tokenizers import Tokenizer

_FIRST_POSITION = 2  # RoBERTa counts positions from after its padding token


def convert(base: Path, adapter: Path, target: Path) -> None:
    config = json.loads((base / "config.json").read_text(encoding="utf-8"))
    weights, trained = load_file(base / "model.safetensors"), load_file(adapter)
    for key in [key for key in trained if ".lora_A." in key and key.endswith(".weight")]:
        # The adapter is stored in 8 bits, with a scale for each row.
        down, up = (
            trained[each] * trained[f"{each}.scale"] for each in (key, key.replace("lora_A", "lora_B"))
        )
        name = f"{key.partition('.lora_A')[0]}.weight"
        weights[name] = weights[name] + up @ down

    def linear(spec: Any, *names: str) -> None:
        spec.weight, spec.bias = (
            np.concatenate([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")
        )

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    words, positions, types = (
        weights[f"roberta.embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
    )
    encoder.scale_embeddings, encoder.embeddings[0].weight = False, words
    # There is one type of token, so its embedding can be added to every position's.
    encoder.position_encodings.encodings = positions[_FIRST_POSITION:] + types
    norm(encoder.layernorm_embedding, "roberta.embeddings")
    for number, layer in enumerate(encoder.layer):
        at = f"roberta.encoder.layer.{number}"
        inputs, output = layer.self_attention.linear
        linear(inputs, *(f"{at}.attention.self.{part}" for part in ("query", "key", "value")))
        linear(output, f"{at}.attention.output.dense")
        norm(layer.self_attention.layer_norm, f"{at}.attention.output")
        linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{at}.output.dense")
        norm(layer.ffn.layer_norm, f"{at}.output")

    model = specs.TransformerEncoderModelSpec(encoder)
    vocabulary = Tokenizer.from_file(str(base / "tokenizer.json")).get_vocab()
    model.register_vocabulary(sorted(vocabulary, key=vocabulary.__getitem__))
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    model.validate()
    model.optimize("int8")
    target.mkdir(exist_ok=True)
    model.save(str(target))


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
