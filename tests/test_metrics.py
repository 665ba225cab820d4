import numpy as np
import pytest

from spacy_genexpan.calibration import Logistic, best_threshold
from spacy_genexpan.evaluation.metrics import (
    average_precision,
    calibration_errors,
    precision_recall_f1,
)


def test_precision_skips_mentions_with_no_prediction_and_recall_does_not():
    found = precision_recall_f1([{"a": 0.9, "x": 0.6}, {}], [["a"], ["b", "c"]])
    assert found == pytest.approx((0.5, 0.5, 0.5))


def test_average_precision_divides_by_the_smaller_of_k_and_the_gold_size():
    assert average_precision(["a", "x", "b"], {"a", "b"}, 10) == pytest.approx((1 + 2 / 3) / 2)
    assert average_precision(["a", "x", "b"], set("abcd"), 2) == 0.5


def test_ece_weights_the_bins_and_tce_adds_them():
    probabilities, correct = np.array([0.1, 0.1, 0.1, 1.0, np.nan]), np.array([0, 0, 0, 0, 1], bool)
    assert calibration_errors(probabilities, correct) == pytest.approx((0.325, 1.1))


def test_fits_recover_each_groups_weights():
    rng = np.random.default_rng(0)
    x, groups = rng.normal(3, 2, (20_000, 1)), rng.integers(2, size=20_000)
    true = Logistic(np.array([[1.0, -3.0], [0.5, -1.0]]))
    y = rng.random(len(x)) < true(x, groups)
    for fit in (
        Logistic.fit_apart(x, y, groups, 2),
        Logistic.fit_pooled(x, y, groups, count=2, spread=1),
    ):
        np.testing.assert_allclose(fit.weights, true.weights, atol=0.12)


def test_one_sided_data_still_fit():
    assert Logistic.fit(np.arange(9.0)[:, None], np.ones(9, bool))(np.array([[4.0]])) > 0.9


def test_the_threshold_sits_between_the_right_and_the_wrong():
    threshold = best_threshold(np.array([[0.8, 0.2]]), np.array([[True, False]]), np.array([1]))
    assert threshold == pytest.approx(0.5, abs=0.02)
