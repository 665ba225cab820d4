"""A Hugging Face model's weights and tokenizer: where they come from, and how they are saved."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from json import JSONDecodeError
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers.modeling_utils import load_state_dict
from transformers.utils import cached_file, logging

from ..files import reading
from .tokens import Tokens

PINNED = {
    "google/flan-t5-small": "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "google/flan-t5-large": "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a",
    "HuggingFaceTB/SmolLM2-135M": "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
    "HuggingFaceTB/SmolLM2-360M": "f8027fd0eaeea54caa13c31d31b9fdc459c38b49",
    "HuggingFaceTB/SmolLM2-1.7B": "effd688a12921b4cc83e3312b6feb579f70f9c71",
}
#: transformers and peft patch global state while they build a model, so threads take turns
LOADING = threading.RLock()
DAMAGE = (SafetensorError, UnpicklingError, JSONDecodeError)


class Weights:
    """The weights at their own precision. Inference runs on a copy, so saving loses nothing."""

    def __init__(self, name: str | Path, revision: str | None = None) -> None:
        self.name = str(name)
        self.revision = revision or PINNED.get(self.name)
        self.held: Any = None
        #: the hub id and revision that these weights started from
        self.origin = self.name, self.revision

    @classmethod
    def open(cls, folder: Path) -> "Weights":
        """Map a saved folder into memory, after which the folder may be moved or deleted."""
        weights = cls(folder)
        weights.held = weights.model()
        _ = weights.tokens
        return weights

    @cached_property
    def config(self) -> Any:
        return self._load(transformers.AutoConfig)

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self._load(transformers.AutoTokenizer, config=self.config))

    def model(self) -> Any:
        """The held model if there is one, or else a fresh one that the caller may let go of."""
        if self.held is not None:
            return self.held
        seq2seq = self.config.is_encoder_decoder
        kind = transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
        model, report = self._load(kind, weights_only=True, output_loading_info=True)
        if report["missing_keys"]:
            missing = sorted(report["missing_keys"])
            raise ValueError(f"{self.name!r} lacks weights that the model needs: {missing[:3]}")
        return model

    def add_tokens(self, texts: Sequence[str]) -> None:
        """Give the tokenizer any of these control tokens that it lacks, and the model room."""
        tokenizer = self.tokens.tokenizer
        if missing := [text for text in texts if text not in tokenizer.get_vocab()]:
            tokenizer.add_tokens(missing, special_tokens=True)
            self.tokens = Tokens(tokenizer)
        if len(tokenizer) > self.config.vocab_size:
            self.held = self.model()
            self.held.resize_token_embeddings(len(tokenizer), mean_resizing=False)

    def tensors(self, prefix: str) -> dict[str, torch.Tensor]:
        """The checkpoint's tensors under the prefix, which the model class does not load."""
        try:
            file = cached_file(self.name, "model.safetensors", revision=self.revision)
        except OSError:
            file = cached_file(self.name, "pytorch_model.bin", revision=self.revision)
        state = load_state_dict(str(file), weights_only=True)
        return {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}

    def save(self, folder: Path) -> None:
        with LOADING, _quietly():
            self.model().save_pretrained(folder, max_shard_size="2GB")
            self.tokens.tokenizer.save_pretrained(folder)

    def _load(self, kind: Any, **options: Any) -> Any:
        try:
            with LOADING, _quietly(), reading(f"A file of {self.name}", *DAMAGE):
                return kind.from_pretrained(
                    self.name, revision=self.revision, trust_remote_code=False, **options
                )
        except OSError as error:
            raise OSError(
                f"Could not load the model {self.name!r}. Give the id of a model on the Hugging "
                f"Face hub, which must be reachable the first time, or a model folder. ({error})"
            ) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the load report, which warns of Flan-T5's untied head and of calibration tensors."""
    level = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda make, args, kw: make(*args, **{**kw, "disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(level)
