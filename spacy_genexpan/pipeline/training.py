"""`spacy train`'s loop, with resuming and with a result that is replaced only when whole."""

import hashlib
import random
import shutil
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.schemas import ConfigSchemaTraining
from spacy.training import Example
from spacy.training.initialize import init_nlp
from spacy.training.loop import create_evaluation_callback, subdivide_batch, update_meta
from spacy.util import fix_random_seed, registry, resolve_dot_names
from thinc.api import Config, constant
from tqdm import tqdm

from ..files import replacing
from .checkpoints import Pipes, read_checkpoint, write_checkpoint


class Run:
    """Trains to `output/model-best`. Until it ends, its state lives in `output/unfinished`."""

    def __init__(self, config: Config, output: Path, *, save_every: float, use_gpu: int) -> None:
        self.nlp, self.output = init_nlp(config, use_gpu=use_gpu), output
        filled = self.nlp.config.interpolate()
        self.settings = registry.resolve(filled["training"], schema=ConfigSchemaTraining)
        names = [self.settings["train_corpus"], self.settings["dev_corpus"]]
        self.corpus, dev = resolve_dot_names(filled, names)
        self.evaluate = create_evaluation_callback(self.nlp, dev, self.settings["score_weights"])
        self.unfinished, self.save_every = output / "unfinished", save_every
        self.frozen = self.settings["frozen_components"]
        self.trained: Pipes = [
            (name, pipe)
            for name, pipe in self.nlp.pipeline
            if name not in self.frozen and getattr(pipe, "is_trainable", False)
        ]
        self.progress: dict[str, Any] = {"step": 0, "best": None, "best_step": 0, "scored": 0}
        self.progress["inputs"] = _fingerprint(filled)

    def __call__(self) -> None:
        settings, progress, optimizer = self.settings, self.progress, self.settings["optimizer"]
        checkpoint = self.unfinished / "checkpoint.pt"
        if checkpoint.exists():
            read_checkpoint(checkpoint, progress, self.trained, optimizer)
            tqdm.write(f"Resuming after step {progress['step']}.")
        dropout = settings["dropout"]
        drops = constant(dropout) if isinstance(dropout, float) else dropout
        steps = islice(zip(self._batches(), drops, strict=False), settings["max_steps"] or None)
        bar, saved = tqdm(total=settings["max_steps"] or None, mininterval=2), time.monotonic()
        for step, ((epoch, batch), drop) in enumerate(steps, 1):
            if step > progress["step"]:
                if (
                    settings["patience"]
                    and progress["scored"] - progress["best_step"] >= settings["patience"]
                ):
                    break
                losses = self._update(step, epoch, batch, drop)
                bar.set_postfix(losses, refresh=False)
                progress["step"] = step
                if step % settings["eval_frequency"] == 0:
                    self._keep_if_best()
                if time.monotonic() - saved >= self.save_every:
                    write_checkpoint(checkpoint, progress, self.trained, optimizer)
                    saved = time.monotonic()
            optimizer.step_schedules()
            bar.update()
        bar.close()
        if progress["scored"] < progress["step"] or progress["best"] is None:
            self._keep_if_best()
        with replacing(self.output / "model-best") as best:
            (self.unfinished / "model-best").rename(best)
        shutil.rmtree(self.unfinished)

    def _batches(self) -> Iterator[tuple[int, list[Example]]]:
        """The same batches on every run, so that a resumed one can skip those it has done."""
        epochs, rng, epoch = self.settings["max_epochs"], random.Random(self.settings["seed"]), 0
        examples = list(self.corpus(self.nlp)) if epochs >= 0 else []
        while epochs < 1 or epoch < epochs:
            rng.shuffle(examples)
            batch = None
            for batch in self.settings["batcher"](examples or self.corpus(self.nlp)):
                yield epoch, batch
            if batch is None:
                raise ValueError("The training corpus is empty. Check its path.")
            epoch += 1

    def _update(self, step: int, epoch: int, batch: list[Example], drop: float) -> dict[str, float]:
        settings, losses = self.settings, dict[str, float]()
        fix_random_seed((settings["seed"] or 0) + step)
        if settings["before_update"]:
            settings["before_update"](self.nlp, {"step": step - 1, "epoch": epoch})
        for part in subdivide_batch(batch, settings["accumulate_gradient"]):
            self.nlp.update(
                part,
                drop=drop,
                losses=losses,
                sgd=False,  # type: ignore[arg-type]  # as in spaCy's own loop
                exclude=self.frozen,
                annotates=settings["annotating_components"],
            )
        for _, pipe in self.trained:
            pipe.finish_update(settings["optimizer"])
        return losses

    def _keep_if_best(self) -> None:
        progress, nlp = self.progress, self.nlp
        with nlp.use_params(self.settings["optimizer"].averages):
            score, scores = self.evaluate()
            progress["scored"] = progress["step"]
            tqdm.write(f"Step {progress['step']}: dev score {score:.4f}")
            if progress["best"] is None or score >= progress["best"]:
                update_meta(self.settings, nlp, {"other_scores": scores, "losses": {}})
                with replacing(self.unfinished / "model-best") as folder:
                    (self.settings["before_to_disk"] or (lambda nlp: nlp))(nlp).to_disk(folder)
                progress.update(best=float(score), best_step=progress["step"])


def _fingerprint(config: Config) -> str:
    """Changes with the config and with any file under its [paths]."""
    digest = hashlib.sha256(config.to_str().encode())
    for value in config["paths"].values():
        if isinstance(value, str) and Path(value).is_file():
            with open(value, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
