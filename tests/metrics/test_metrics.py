import fairlearn.metrics
import numpy as np
import pytest
import scipy.stats
import sklearn.metrics
import torch
from hypothesis import given
from hypothesis import strategies as st

from causalgraphfair import metrics

GAPS = [
    "demographic_parity_difference",
    "demographic_parity_ratio",
    "equal_opportunity_difference",
    "equalized_odds_difference",
]


@pytest.mark.parametrize("name", GAPS)
@given(seed=st.integers(0, 10_000), columns=st.integers(1, 2), weighted=st.booleans())
def test_gaps_equal_fairlearns(name, seed, columns, weighted):
    rng = np.random.default_rng(seed)
    labels, decisions = rng.integers(2, size=(2, 400))
    options = {
        "sensitive_features": rng.choice(["a", "b", "c"], (400, columns)).squeeze(),
        "sample_weight": rng.random(400) if weighted else None,
    }
    theirs = getattr(fairlearn.metrics, name)(labels, decisions, **options)
    assert getattr(metrics, name)(labels, decisions, **options) == pytest.approx(theirs)


def test_rates_by_hand_with_text_labels_and_a_missing_group():
    rates = metrics.rates_by_group(
        ["y", "y", "n", "y", "n", "n", "y"],
        ["y", "n", "n", "y", "y", "n", "y"],
        sensitive_features=["a", "a", "a", "b", "b", "b", None],
        pos_label="y",
    )
    np.testing.assert_allclose(rates, [[3, 1 / 3, 0.5, 0], [3, 2 / 3, 1, 0.5]])


def test_an_undefined_rate_is_nan_with_a_reason():
    labels, groups = torch.tensor([1, 0, 0, 0]), torch.tensor([0, 0, 1, 1])
    with pytest.warns(metrics.UndefinedMetricWarning, match="group 1"):
        assert np.isnan(
            metrics.equalized_odds_difference(labels, labels, sensitive_features=groups)
        )


@pytest.mark.parametrize(
    ("decisions", "groups", "message"),
    [
        ([0.2, 0.9], "ab", "scores"),
        ([0, 1, 1], "ab", "differ in length"),
        ([0, 1], "aa", "one group"),
        (["no", "yes"], "ab", "y_true.*y_pred|pos_label"),
    ],
)
def test_input_that_would_look_fair_is_refused(decisions, groups, message):
    with pytest.raises(ValueError, match=message):
        metrics.demographic_parity_difference([0, 1], decisions, sensitive_features=list(groups))


def test_multiclass_auc_equals_scikit_learns():
    rng = np.random.default_rng(0)
    labels, chances = rng.integers(3, size=90), rng.dirichlet(np.ones(3), 90)
    expected = sklearn.metrics.roc_auc_score(labels, chances, multi_class="ovr")
    assert metrics.auc(labels, chances) == pytest.approx(expected)


def test_degenerate_is_judged_against_the_labels():
    def ones(count):
        return np.arange(1000) < count

    assert metrics.is_degenerate(ones(300), ones(40))
    assert not metrics.is_degenerate(ones(300), ones(60))
    assert not metrics.is_degenerate(ones(30), ones(20))
    assert metrics.is_degenerate(ones(30), ones(5))


def test_flip_rate_and_its_interval():
    assert metrics.flip_rate(["a", "b", "b", "a"], ["a", "a", "b", "a"]) == 0.25
    assert metrics.flip_rate([1.0, 2.0], [1.05, 2.5], tolerance=0.1) == 0.5
    expected = scipy.stats.binomtest(3, 250).proportion_ci(method="wilson")
    np.testing.assert_allclose(metrics.share_interval(3 / 250, 250), expected, rtol=1e-3)


def test_counterfactual_measures_by_hand():
    assert metrics.score_shift([0.2, 0.5], [0.3, 0.2]) == pytest.approx(0.2)
    assert metrics.embedding_distance([[0, 0], [2, 0]], [[3, 4], [2, 1]]) == pytest.approx(
        3 / 2**0.5
    )
    worlds = [[1, 1, 0, 0], [0, 1, 1, 0]]
    assert metrics.counterfactual_parity_difference(worlds) == 0
    assert metrics.counterfactual_parity_difference(worlds, condition=list("aabb")) == 0.5
    assert metrics.neighbor_r2([1, 2, 2, 9], [0, 1, 2, np.nan]) == pytest.approx(0.75)
