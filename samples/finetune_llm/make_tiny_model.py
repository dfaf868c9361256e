"""Writes an untrained Llama of a few kilobytes, with a token for each byte, into the folder that is named."""

import json
import math
import random
import struct
import sys
from pathlib import Path

WIDTH, END = 32, 256
CONFIG = {
    "model_type": "llama",
    "vocab_size": END + 1,
    "eos_token_id": END,
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
}


def tokenizer() -> dict[str, object]:
    hidden = [byte for byte in range(256) if byte <= 32 or 127 <= byte <= 160 or byte == 173]
    vocabulary = {chr(256 + hidden.index(byte) if byte in hidden else byte): byte for byte in range(256)}
    return {
        "added_tokens": [{"id": END, "content": "<end>", "special": True}],
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
    }


def weights() -> bytes:
    shapes = {"model.embed_tokens": [END + 1, WIDTH], "model.norm": [WIDTH], "lm_head": [END + 1, WIDTH]}
    for layer in ("model.layers.0", "model.layers.1"):
        shapes |= {f"{layer}.{name}_layernorm": [WIDTH] for name in ("input", "post_attention")}
        shapes |= {f"{layer}.self_attn.{name}_proj": [WIDTH, WIDTH] for name in "qo"}
        shapes |= {f"{layer}.self_attn.{name}_proj": [WIDTH // 2, WIDTH] for name in "kv"}
        shapes |= {f"{layer}.mlp.{name}_proj": [WIDTH, WIDTH] for name in ("gate", "up", "down")}
    header, data, draws = {}, b"", random.Random(0)
    for name, shape in shapes.items():
        values = (draws.gauss(0, 0.2) if len(shape) == 2 else 1 for _ in range(math.prod(shape)))
        start, data = len(data), data + b"".join(struct.pack("<f", value)[2:] for value in values)
        header[f"{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer()))
    (folder / "model.safetensors").write_bytes(weights())
