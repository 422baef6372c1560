"""A sentence model in ONNX format, from a folder or the Hugging Face hub. It needs the `semantic` extra."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64

from search.common.extras import require_extra
from search.embedding.model import Matrix, normalised
from search.errors import TseError

MAX_TOKENS = 128  # of a chunk or a query; the rest is not read

_GRAPHS = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)  # fastest first
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_PROMPTS = "config_sentence_transformers.json"

# Some models give all texts a large common part, so that even unrelated ones have a cosine of 0.7. It is
# estimated from these texts, which share no subject, and removed.
_UNRELATED = (
    "The river froze early that winter.",
    "She plays the violin in a small orchestra.",
    "Bake the dough for twenty minutes.",
    "Taxes rose after the election.",
    "A heron eats fish and frogs.",
    "The striker scored twice on Sunday.",
    "Saturn has rings of ice.",
    "Tighten the bolt with a wrench.",
    "The poem was written in exile.",
    "Wool shrinks in hot water.",
    "The jury reached no verdict.",
    "His knee healed slowly.",
)


class SentenceModel:
    """`source` is a folder's absolute path, or a name on the hub. Nothing is downloaded; see `download`."""

    def __init__(self, source: str) -> None:
        require_extra("semantic", "a sentence model")
        try:
            self._load(source, Path(source) if Path(source).is_absolute() else _hub_folder(source))
            self._common = normalised(sum(map(self._pooled, _UNRELATED)))  # type: ignore[arg-type]
        except Exception as error:  # the libraries' errors share no narrower class
            raise TseError(f"the model {source} cannot be loaded: {_first_line(error)}") from error

    def _load(self, source: str, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        graph = next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)
        if not graph or not (folder / _TOKENIZER).is_file():
            raise TseError(f"it needs {_TOKENIZER}, and model.onnx or onnx/model.onnx")
        digest = xxh3_64(graph.read_bytes())
        digest.update((folder / _TOKENIZER).read_bytes())
        self.name = f"{source}@{digest.hexdigest()}"
        tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # callers bring their own threads
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._takes_first_token = bool(_settings(folder / _POOLING).get("pooling_mode_cls_token"))
        prompts = _settings(folder / _PROMPTS).get("prompts", {})
        self._query_prompt = prompts.get("query", "")
        self._chunk_prompt = prompts.get("document") or prompts.get("passage", "")

    def embed_query(self, query: str) -> Matrix:
        return self._embed(self._query_prompt + query)

    def embed_chunks(self, chunks: Sequence[bytes]) -> Matrix:
        """One at a time: in a batch, a quantised model lets each text change the vectors of the others."""
        texts = (chunk.decode(errors="replace").replace("\ufffd", "\n") for chunk in chunks)
        return np.array([self._embed(self._chunk_prompt + text) for text in texts])

    def _embed(self, text: str) -> Matrix:
        vector = self._pooled(text)
        return normalised(vector - (vector @ self._common) * self._common)

    def _pooled(self, text: str) -> Matrix:
        ids = np.array([self._tokenizer.encode(text).ids or [0]], "q")
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run([self._output], {name: given[name] for name in self._inputs})[0][0]
        if output.ndim > 1:
            output = output[0] if self._takes_first_token else output.mean(axis=0)
        return normalised(output.astype("f"))


def source_of(name: str) -> str:
    """The source of a model, given the name that its vectors carry."""
    return name.rpartition("@")[0]


def download(source: str) -> None:
    """Fetch the files of a model on the hub into the hub's cache, unless they are there."""
    require_extra("semantic", "a sentence model")
    if Path(source).is_absolute():
        return
    from huggingface_hub import list_repo_files, snapshot_download

    try:
        graphs = [*filter(list_repo_files(source).__contains__, _GRAPHS)][:1]
        wanted = [*(f"{graph}*" for graph in graphs), _TOKENIZER, _POOLING, _PROMPTS]
        snapshot_download(source, allow_patterns=wanted)
    except Exception as error:
        problem = _first_line(error)
        raise TseError(
            f"{source} is no folder, and the Hugging Face hub did not give it: {problem}"
        ) from error


def _hub_folder(source: str) -> Path:
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(path := try_to_load_from_cache(source, _TOKENIZER), str):
        raise TseError(f"it is not on this machine; `tse index --model {source}` downloads it")
    return Path(path).parent


def _settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
