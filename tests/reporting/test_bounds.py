import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import causalgraphfair as cgf
from causalgraphfair.reporting.bounds import Estimate, Flips
from causalgraphfair.reporting.verdict import Evidence, Measure, Part, judge
from tests.helpers import Rule

SIZES = pd.Series({"few": 500, "most": 9000})


def verdict_on(estimate, budget=0.01, **more):
    measure = Measure("decisions", "sex", estimate, budget, budget, **more)
    return judge(Evidence([measure], group_sizes=SIZES))


@given(st.integers(1, 3000), st.floats(0, 1))
def test_for_zeros_and_ones_the_limits_are_clopper_and_pearsons(people, share):
    count = round(share * people)
    exact = scipy.stats.binomtest(count, people).proportion_ci(0.9)
    assert Estimate.of_share(count / people, people).sample_limits == pytest.approx(exact, abs=1e-6)


def test_the_same_people_in_more_worlds_are_no_larger_sample():
    once, often, flipped = Flips.among(200), Flips.among(200), np.arange(200) < 4
    once.add(np.ones(200, bool), flipped)
    for _ in range(30):
        often.add(np.ones(200, bool), flipped)
    assert often.estimate().high == pytest.approx(once.estimate().high)
    assert once.estimate().high > 0.04


@pytest.mark.parametrize(
    ("estimate", "expected"),
    [
        (Estimate.of_share(0, 300), "within budget"),
        (Estimate.of_share(0, 290), "inconclusive"),  # the rule of three
        (Estimate.of_share(5 / 120, 120), "over budget"),
        (Estimate.of_share(2 / 120, 120), "inconclusive"),
        (Estimate.of_share(0.009, 10**6), "within budget"),
        (Estimate.of_share(0.011, 10**6), "over budget"),
        (Estimate.of_share(0.001, 10**6).doubting(0.01), "inconclusive"),
        (Estimate.of_share(0.015, 10**6).doubting(0.01), "inconclusive"),
    ],
)
def test_a_verdict_must_be_shown(estimate, expected):
    assert verdict_on(estimate).name == expected


def test_a_small_group_that_is_treated_badly_is_not_averaged_away():
    overall, few = Estimate.of_share(0.005, 20_000), Estimate.of_share(0.3, 30)
    found = verdict_on(overall, parts=[Part("in the group few", few, 0.02)])
    assert found.name == "over budget" and "in the group few it is 30.00%" in found.sentences[0]
    found = verdict_on(overall, parts=[Part("in the group few", few.doubting(0.4), 0.02)])
    assert found.name == "inconclusive" and "in the group few" in found.sentences[1]


def test_an_inconclusive_verdict_names_the_obstacle_the_budget_and_the_group():
    estimate = Estimate(0.0, 10**6, 0.0, excess=0.01, spread=0.0149)
    found = verdict_on(estimate)
    assert "the SCM's own error" in found.sentences[1]
    assert "would pass is 2.5%" in found.sentences[2]
    assert [verdict_on(estimate, b).name for b in (0.024, 0.025)] == [
        "inconclusive",
        "within budget",
    ]
    # The error must fall 2.49 times, so 1/n + 1/9000 = (1/500 + 1/9000) / 2.49², and n is 4,360.
    needed = int(found.sentences[3].split("about ")[1].split()[0].replace(",", ""))
    assert 4300 < needed < 4900 and "few has 500" in found.sentences[3]
    assert "most" not in found.sentences[3]
    assert "would pass" not in " ".join(verdict_on(estimate, ceiling=0.02).sentences)
    assert "only 120 people" in verdict_on(Estimate.of_share(0, 120)).sentences[1]


def undoing(size, share, seed):
    """The audit of a rule that removes the estimated effect, and its true flip rate."""
    rng = np.random.default_rng(seed)
    group, noise = 1 * (rng.random(size) < share), rng.normal(size=size)
    table = pd.DataFrame({"g": group, "x": group + noise, "y": 1 * (noise > 0)})
    graph = cgf.Graph.from_pandas(table, sensitive="g", target="y")
    effect = table["x"].groupby(group).mean().diff().iloc[1]
    rule = Rule(["g", "x"], lambda t: t["x"] > effect * t["g"])
    scm = cgf.SCM({"x": ["g"]}).fit(graph)
    return cgf.audit(rule, graph, scm, draws=2), abs(scipy.stats.norm.cdf(1 - effect) - 0.5)


@pytest.mark.parametrize("share", [0.5, 0.04])
def test_the_bound_covers_the_truth_where_the_fitted_scm_shows_nothing(share):
    runs = [undoing(1500, share, seed) for seed in range(20)]
    true, bound = np.array([(rate, report["flip_rate_upper"]) for report, rate in runs]).T
    assert all(report["graph_flip_rate"] == 0 for report, _ in runs)
    assert (true <= bound).sum() >= 18
    # The error of a difference in means is normal, so this is the 95% point of the true rate.
    ideal = 1.96 * scipy.stats.norm.pdf(0) / np.sqrt(1500 * share * (1 - share))
    assert ideal < bound.mean() < 1.8 * ideal
    assert {report.verdict for report, _ in runs} <= {"inconclusive", "contradicted"}


def test_enough_data_passes_and_resampling_fewer_nodes_does_not_shrink_the_bound():
    report, _ = undoing(200_000, 0.5, 0)
    ideal = 1.96 * scipy.stats.norm.pdf(0) / np.sqrt(200_000 / 4)
    assert report.verdict == "within budget" and report["flip_rate_upper"] > 0.7 * ideal


def test_an_scm_that_was_fitted_elsewhere_is_doubted_by_this_graphs_data():
    rng = np.random.default_rng(0)

    def graph(effect, size):
        group, noise = rng.integers(2, size=size), rng.normal(size=size)
        table = pd.DataFrame({"g": group, "x": effect * group + noise, "y": 1 * (noise > 0)})
        return cgf.Graph.from_pandas(table, sensitive="g", target="y")

    scm = cgf.SCM({"x": ["g"]}).fit(graph(1, 100_000))
    report = cgf.audit(Rule(["g", "x"], lambda t: t["x"] > t["g"]), graph(1.12, 40_000), scm)
    assert (
        report["graph_flip_rate"]
        < 0.01
        < scipy.stats.norm.cdf(0.12) - 0.5
        < report["flip_rate_upper"]
    )


def test_the_bound_covers_a_form_that_the_scm_lacks():
    """The spread differs a little between the groups, and the user's mechanism says it does not."""
    rng = np.random.default_rng(0)
    group, noise = rng.integers(2, size=40_000), rng.normal(size=40_000)
    table = pd.DataFrame({"g": group, "x": (1 + 0.1 * group) * noise, "y": 1 * (noise > 1)})
    graph = cgf.Graph.from_pandas(table, sensitive="g", target="y")
    scm = cgf.SCM({"x": cgf.mechanisms.Linear(["g"])}).fit(graph)
    report = cgf.audit(Rule(["x"], lambda t: t["x"] > 1), graph, scm)
    true = np.mean((noise > 1) != (1.1 * noise > 1))
    assert report["graph_flip_rate"] < 0.006 < true < report["flip_rate_upper"]
