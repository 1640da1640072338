"""A small chat model from the Hugging Face hub, converted once to the GGUF format that llama.cpp reads."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (importing it gives NumPy the bfloat16 type that the weights are stored in)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
QUANTISATION = gguf.GGMLQuantizationType.Q8_0


def cached_gguf() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "polydeukes" / "models"
    target = cache / f"{MODEL.rpartition('/')[2]}-{QUANTISATION.name}.gguf"
    if target.exists():
        return target
    print(f"Downloading {MODEL} and converting it to {target}", flush=True)
    downloads = [Path(hf_hub_download(MODEL, name)) for name in FILES]
    cache.mkdir(parents=True, exist_ok=True)
    # An interrupted conversion must not be mistaken for a model on the next run.
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        unfinished = Path(scratch, target.name)
        convert(downloads[0].parent, unfinished)
        unfinished.replace(target)
    return target


def convert(checkpoint: Path, target: Path) -> None:
    config = json.loads((checkpoint / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[gguf.MODEL_ARCH.LLAMA])
    _add_architecture(writer, config)
    _add_tokenizer(writer, checkpoint)
    _add_tensors(writer, checkpoint / "model.safetensors", config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    setters = {
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "max_position_embeddings": writer.add_context_length,
        "num_attention_heads": writer.add_head_count,
        "num_hidden_layers": writer.add_block_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
    }
    for key, add in setters.items():
        add(config[key])


def _add_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_bytes())
    token_by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    control_ids = {added["id"] for added in tokenizer["added_tokens"]}
    ids = range(len(token_by_id))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([token_by_id[n] for n in ids])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if n in control_ids else gguf.TokenType.NORMAL for n in ids]
    )
    extras = gguf.SpecialVocab(checkpoint, load_merges=True)
    # The chat template writes the opening token itself.
    extras.add_special_token["bos"] = False
    extras.add_to_gguf(writer, quiet=True)


def _add_tensors(writer: gguf.GGUFWriter, weights: Path, config: dict[str, Any]) -> None:
    gguf_names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with safe_open(weights, framework="numpy") as tensors:
        for name in tensors.keys():  # noqa: SIM118  (the reader is not iterable)
            values = tensors.get_tensor(name).astype(np.float32)
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                values = values[_rotary_row_order(len(values), head_size)]
            kind = QUANTISATION if values.ndim > 1 else gguf.GGMLQuantizationType.F32
            gguf_name = f"{gguf_names[name.removesuffix('.weight')]}.weight"
            writer.add_tensor(gguf_name, gguf.quantize(values, kind), raw_dtype=kind)


def _rotary_row_order(rows: int, head_size: int) -> list[int]:
    """The checkpoint rotates each row with the one half a head away, llama.cpp with its neighbour."""
    half = head_size // 2
    return [
        head + pair + offset
        for head in range(0, rows, head_size)
        for pair in range(half)
        for offset in (0, half)
    ]
