"""Load and run an ONNX text model."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from pdks_core.errors import PdksError
from pdks_core.text import one_line

Numbers = NDArray[np.float32]

_WEIGHTS, _TOKENIZER = "onnx/model.onnx", "tokenizer.json"
_MOST_TOKENS = 256


class OnnxModel:
    """An embedding model or a cross-encoder, with its tokenizer."""

    def __init__(self, name: str, weights: Path, tokenizer: Path) -> None:
        self.name = name
        self.edition = f"{name} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        # Both libraries raise plain `Exception`.
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise self._unusable(str(error)) from None

    def embed(self, text: str) -> Numbers:
        """Return the text's embedding, as a vector of length 1."""
        output = self._run(text)
        if output.shape[-1] < 2:
            raise self._unusable("it gives a score, not an embedding")
        vector: Numbers = output.reshape(-1, output.shape[-1]).mean(axis=0)
        return vector / np.float32(np.linalg.norm(vector) or 1)

    def relevance(self, question: str, passage: str) -> float:
        output = self._run((question, passage))
        if output.size != 1:
            raise self._unusable("a reranker gives one score, and this does not")
        return float(output.item())

    def _run(self, text: str | tuple[str, str]) -> Numbers:
        # One text at a time: on a CPU, padding costs more than a batch saves.
        tokens = self._tokenizer.encode(text, padding=None, truncation=Truncation(_MOST_TOKENS))
        known = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        wanted = {entry.name for entry in self._session.get_inputs()}
        inputs = {name: np.array([values], np.int64) for name, values in known.items() if name in wanted}
        try:
            return np.asarray(self._session.run(None, inputs)[0], np.float32)
        except Exception as error:
            raise self._unusable(str(error)) from None

    def _unusable(self, why: str) -> PdksError:
        fix = "Name another in `memory.models`."
        return PdksError(f"Cannot use the model {self.name}: {one_line(why).rstrip('.')}.", fix)


@cache
def load_model(name: str, root: Path) -> OnnxModel:
    folder = root / os.path.expanduser(name)
    if not folder.is_dir():
        return OnnxModel(name, _from_hub(name, _WEIGHTS), _from_hub(name, _TOKENIZER))
    weights = next((path for path in (folder / _WEIGHTS, folder / "model.onnx") if path.is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise PdksError(f"The folder {name} holds no model.", f"It needs model.onnx and {_TOKENIZER}.")
    return OnnxModel(name, weights, folder / _TOKENIZER)


def _from_hub(name: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # The client raises its own errors, its HTTP library's and the system's.
    try:
        cached = try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
    except Exception as error:
        raise PdksError(
            f"{name} is no folder, and the hub did not give its {file} ({type(error).__name__}).",
            "Check the name in `memory.models` and the network, or search with --lexical.",
        ) from None
