"""The local embedding model: any ONNX sentence embedder, from the Hugging Face hub or a folder."""

import functools
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from gyrus_shared.cores import usable_cores
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.index.passages import Passage
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.settings import settings
from gyrus_shared.source.words import as_words

MAX_TOKENS = 192
RETRY_SECONDS = 30
_MARKERS = 2  # the tokens that open and close a text
_TOKENS_PER_WORD = 2  # English has about 1.2
# Quantised weights first: about twice as fast on a CPU.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider")


def _gpu_providers() -> list[str]:
    import onnxruntime

    return [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]


class LocalEmbedder:
    at_once = 128

    def __init__(self, weights: Path, tokenizer: Path) -> None:
        # Imported here: a process that never embeds is spared their memory.
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            weights, options, providers=[*_gpu_providers(), "CPUExecutionProvider"]
        )
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer)).compile()
        self._truncation = tokenizers.Truncation(MAX_TOKENS)
        self._threads = ThreadPoolExecutor(usable_cores(), "embedder")

    def embed_questions(self, texts: Sequence[str]) -> Vectors:
        return np.stack([self._embed(as_words(text)) for text in texts])

    def embed_passages(self, passages: Sequence[Passage]) -> Iterator[tuple[slice, Vectors]]:
        yield slice(0, len(passages)), np.stack([*self._threads.map(self._embed, [p.wording() for p in passages])])

    def _embed(self, text: str) -> Vectors:
        """One unit vector. Texts never share a batch: quantisation would make each depend on the others."""
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids], np.int64)
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output: Vectors = self._session.run(None, {name: feeds[name] for name in self._inputs})[0][0]
        vector: Vectors = output.mean(axis=0) if output.ndim == 2 else output
        return vector / max(float(np.linalg.norm(vector)), 1e-9)

    def can_read(self, question: str) -> bool:
        """False for gibberish, which splits into many tiny tokens and is embedded near all other gibberish."""
        text = as_words(question)
        words = [word for word in text.split() if word.isascii() and word.isalpha()]
        tokens = self._tokenizer.encode(" ".join(words), padding=None, truncation=self._truncation).ids
        return any(map(str.isalpha, text)) and len(tokens) - _MARKERS <= _TOKENS_PER_WORD * len(words)


class _Loader:
    """Loads the model once, off the caller's thread, and tries again a while after a failure."""

    def __init__(self, model: str) -> None:
        self._model, self._lock = model, threading.Lock()
        self._loading: Future[LocalEmbedder] | None = None
        self._started = 0.0

    def get(self, wait: float) -> LocalEmbedder | None:
        with self._lock:
            failed = self._loading is not None and self._loading.done() and self._loading.exception()
            if self._loading is None or (failed and time.monotonic() - self._started > RETRY_SECONDS):
                self._loading, self._started = Future(), time.monotonic()
                threading.Thread(target=self._load, args=(self._loading,), daemon=True).start()
            loading = self._loading
        try:
            return loading.result(wait)
        except TimeoutError:
            return None

    def _load(self, loading: "Future[LocalEmbedder]") -> None:
        model = self._model
        try:
            weights = _WEIGHTS[::-1] if _gpu_providers() else _WEIGHTS  # a GPU has no kernels for quantised ones
            loading.set_result(LocalEmbedder(_model_file(model, weights), _model_file(model, ["tokenizer.json"])))
        except Exception as error:  # the hub, the runtime and the tokenizer each raise types of their own
            cause = str(error).strip().partition("\n")[0]
            loading.set_exception(ModelUnavailable(f"The embedding model {model} could not be loaded: {cause}"))


_loader = functools.cache(_Loader)


def load_embedder(wait: float, model: str | None = None) -> LocalEmbedder | None:
    """`model`, or the one that the settings name. None while it is still on its way."""
    return _loader(model or settings().local_model).get(wait)


def _model_file(model: str, names: Sequence[str]) -> Path:
    """The first of `names` that the model has. One already on disk is used without asking the hub."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    folder, cache = Path(model).expanduser(), settings().home / "models"
    if folder.is_absolute():
        found = [folder / name for name in names if (folder / name).is_file()]
    else:
        cached = (try_to_load_from_cache(model, name, cache_dir=cache) for name in names)
        found = [Path(path) for path in cached if isinstance(path, str)]
    if found:
        return found[0]
    for name in () if folder.is_absolute() else names:
        try:
            return Path(hf_hub_download(model, name, cache_dir=cache))
        except errors.RemoteEntryNotFoundError:
            continue
        except errors.LocalEntryNotFoundError:
            raise FileNotFoundError("it is not on this machine and could not be downloaded") from None
    raise FileNotFoundError(f"it has no {' or '.join(names)}")
