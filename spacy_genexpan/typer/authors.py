"""Checkpoints in the layout of the CASENT authors, such as `yanlinf/casent-large`."""

import dataclasses

import numpy as np

from ..calibration import Logistic
from ..decoding.hardware import Hardware
from ..decoding.weights import Weights
from .fits import SearchFit
from .labels import Labels
from .mentions import TEMPLATES
from .network import Network
from .typer import Fits, Typer


def from_authors(weights: Weights, hardware: Hardware) -> Typer:
    config, paper = weights.config, TEMPLATES["paper"]
    types = list(config.type_vocab)
    extra = {name: value.float().numpy() for name, value in weights.tensors("calibration.").items()}
    if missing := {"prior", "weights", "bias", "threshold"} - set(extra):
        raise ValueError(f"{weights.name!r} has a type_vocab but no calibration.{missing.pop()}.")
    spare = (getattr(config, "entity_max_length", 128) - 128) // 2
    template = dataclasses.replace(
        paper,
        question=getattr(config, "decode_prefix", paper.question),
        left=max(paper.left + spare, 0),
        right=max(paper.right + spare, 0),
    )
    network = Network(weights, None, template, hardware, per_token=True)
    network.priors = dict(zip(types, extra["prior"].tolist(), strict=True))
    table = np.column_stack([extra["weights"], extra["bias"]]).astype(float)
    thresholds = extra["threshold"].clip(0, 1)
    fit = SearchFit(
        "frequency",
        Logistic(np.vstack([np.tile(np.median(table, axis=0), (9, 1)), table])),
        type_groups={name: 9 + index for index, name in enumerate(types)},
        threshold=float(np.median(thresholds)),
        type_thresholds=dict(zip(types, thresholds.tolist(), strict=True)),
        keep=getattr(config, "pred_num_decode", 12),
    )
    labels, beams = Labels(dict.fromkeys(types, 0)), getattr(config, "pred_num_beams", 24)
    return Typer(network, labels, Fits(search=fit), method="frequency", beams=beams)
