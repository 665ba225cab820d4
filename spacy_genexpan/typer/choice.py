"""Where each mention's list of types is cut."""

from dataclasses import dataclass

import numpy as np

from ..calibration import macro_scores
from ..decoding.arrays import Floats, Ints

RECALL_WEIGHTS = (1.0, 1.15, 1.3, 1.6, 2.0)
#: the lowest probability that may be kept, as a share of the best single threshold
LOWEST = 0.5


@dataclass(frozen=True)
class Choice:
    """Keeps the types that give a mention the best expected sum of precision and recall.

    Every type at `sure` or above is kept, and none below `lowest`.
    """

    lowest: float
    sure: float
    recall_weight: float
    #: how many of a mention's gold types lie below `lowest`, on average
    unseen: float

    def kept(self, probabilities: Floats) -> np.ndarray:
        """[mentions, candidates] in and out."""
        ranked = -np.sort(-probabilities, axis=1)
        allowed = ranked >= self.lowest
        hits = np.where(allowed, ranked, 0).cumsum(1)
        precision = hits / np.arange(1, ranked.shape[1] + 1)
        recall = hits / np.maximum(hits[:, -1:] + self.unseen, 1e-9)
        gain = np.where(allowed, precision + self.recall_weight * recall, -1)
        gain[:, :-1][ranked[:, 1:] >= self.sure] = -1
        last = np.take_along_axis(ranked, gain.argmax(1)[:, None], axis=1)
        return probabilities >= np.maximum(last, self.lowest)

    @classmethod
    def fit(
        cls, probabilities: Floats, correct: np.ndarray, sizes: Ints, threshold: float
    ) -> "Choice | None":
        """The choice with the best F1, unless the one `threshold` does as well."""
        lowest = round(LOWEST * threshold, 2)
        unseen = float(np.mean(sizes - (correct & (probabilities >= lowest)).sum(1)))
        options = [cls(lowest, max(threshold, 0.5), weight, unseen) for weight in RECALL_WEIGHTS]
        masks = [probabilities >= threshold, *(option.kept(probabilities) for option in options)]
        return [None, *options][np.argmax([macro_scores(m, correct, sizes)[2] for m in masks])]
