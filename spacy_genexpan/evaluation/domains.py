"""Single-label typing in new domains: zero-shot, after `calibrate`, and after fine-tuning."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax
from spacy.util import fix_random_seed, minibatch

from ..data.typed import read_typed
from ..pipeline.windows import labelled_mentions
from ..typer.mentions import Labelled
from .metrics import calibration_errors
from .tables import Table

TRAINING, CALIBRATION = 50, 300
EPOCHS, BATCH, LEARN_RATE = 4, 10, 1e-3


def domain_tables(
    load: Callable[[], tuple[Any, Any]], folders: Sequence[Path], sample: int
) -> list[Table]:
    """`load` gives a fresh (nlp, typer component) for each domain."""
    results = np.array([_domain(*load(), folder, sample) for folder in folders])
    rows = [[folder.name, *row] for folder, row in zip(folders, results.tolist(), strict=True)]
    columns = ["Domain", "Majority", "Zero-shot", "Recalibrated", "Fine-tuned", "Zero-shot ECE"]
    return [Table("Out-of-domain accuracy", columns, [*rows, ["Mean", *results.mean(0).tolist()]])]


def _splits(nlp: Any, folder: Path, sample: int) -> list[list[Labelled]]:
    """Seeded samples of train, dev and test. A missing split is cut from the other one."""
    splits = {}
    for path in sorted(folder.glob("*.spacy")):
        splits[path.stem] = labelled_mentions(read_typed(path, nlp), "casent")
        random.Random(0).shuffle(splits[path.stem])
    if "test" not in splits or splits.keys().isdisjoint({"train", "dev"}):
        raise ValueError(f"{folder} needs a test.spacy, and a train.spacy or a dev.spacy.")
    train = splits.get("train") or splits["dev"]
    dev = splits["dev"] if {"train", "dev"} <= set(splits) else train[TRAINING:]
    return [train[:TRAINING], dev[:CALIBRATION], splits["test"][:sample]]


def _domain(nlp: Any, pipe: Any, folder: Path, sample: int) -> list[float]:
    train, dev, test = _splits(nlp, folder, sample)
    pipe.types = types = sorted({name for item in train + dev + test for name in item.types})
    typer, mentions = pipe.typer, [item.mention for item in test]
    correct = np.array([[name in item.types for name in types] for item in test])
    ((majority, _),) = Counter(name for item in dev for name in item.types).most_common(1)

    def judge(scores: tuple[Any, Any]) -> tuple[float, float]:
        """Accuracy, and the ECE of the chosen type."""
        probabilities = softmax(typer.list_fit(types).logits(*scores), 1)
        right = correct[np.arange(len(test)), probabilities.argmax(1)]
        return float(right.mean()), calibration_errors(probabilities.max(1), right)[0]

    scores = typer.list_scores(mentions, types)  # calibration changes no weight, so these stay
    zero_shot, ece = judge(scores)
    typer.calibrate(dev)
    recalibrated, _ = judge(scores)
    fix_random_seed(0)
    batches = [b for _ in range(EPOCHS) for b in minibatch(random.sample(train, len(train)), BATCH)]
    for step, batch in enumerate(batches):
        typer.backward(batch, pipe.model.attrs["settings"].recipe, drop=0.1)
        typer.step(LEARN_RATE * (1 - step / len(batches)))
    typer.refresh()
    fine_tuned, _ = judge(typer.list_scores(mentions, types))
    return [
        float(correct[:, types.index(majority)].mean()),
        zero_shot,
        recalibrated,
        fine_tuned,
        ece,
    ]
