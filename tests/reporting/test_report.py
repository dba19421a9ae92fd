import json
import os
import shutil

import fairlearn.metrics
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from sklearn.metrics import accuracy_score, precision_score

import causalgraphfair as cgf
from tests.helpers import SPEC, as_graph, mixed_graph, mixed_tables

MARKUP, FORMULA = "<img src=x onerror=document.title=1>$a_$", "=HYPERLINK(1)"


@pytest.fixture(scope="module")
def report(loans):
    names = {"female": MARKUP, "male": FORMULA}
    nodes = loans.nodes.assign(gender=loans.nodes["gender"].map(names))
    nodes = nodes.rename(columns={"savings": "</style><b>savings"})
    graph = cgf.Graph.from_pandas(
        nodes, loans.edges, sensitive="gender", target="approved", favorable="yes"
    )
    model = cgf.train(graph, method="plain", epochs=50)
    return cgf.audit(model, graph, draws=1, actions={"</style><b>savings": "increase"})


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_in_a_browser(report, tmp_path, width):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this test needs Chromium")
    report.to_html(tmp_path / "report.html", name_people=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        page, requests = (
            browser.new_page(viewport={"width": width, "height": 800}, offline=True),
            [],
        )
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator(".verdict").bounding_box()["y"] < 200
        assert page.locator("h2").all_inner_texts()[:9] == [
            "Findings",
            "The assumed diagram",
            "Groups",
            "Counterfactual shifts",
            "The split of the effect",
            "Calibration",
            "Degree",
            "The people most affected",
            "Recourse",
        ]
        opening = page.locator("#findings")
        assert width < 800 or sum(opening.bounding_box()[side] for side in ("y", "height")) < 800
        for words in (
            "Assumed",
            "Exempted paths",
            report.next_step,
            report.figures["flip_rate_upper"].show(),
        ):
            assert words in opening.inner_text()
        line, track = (opening.locator(part).first.bounding_box() for part in ("u", ".track"))
        place = (line["x"] - track["x"]) / track["width"]
        assert place == pytest.approx(0.01 / report["flip_rate_upper"], abs=0.01)
        for summary in page.locator("summary").all():
            summary.click()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True]
        text = page.inner_text("body")
        assert MARKUP in text and "</style><b>savings" in text and page.title() == report.title
        assert all(figure.meaning in text for figure in report.figures.values())
        chart = page.locator("div:has(> h3:text-is('Get the positive decision'))")
        bars, track = chart.locator("i").all(), chart.locator(".track").first.bounding_box()
        lengths = [bar.bounding_box()["width"] / track["width"] for bar in bars]
        assert lengths == pytest.approx(report.by_group["selection_rate"].tolist(), abs=0.01)
    assert [url for url in requests if not url.startswith("data:")] == [
        (tmp_path / "report.html").as_uri()
    ]


def test_every_form_holds_the_same_figures(report, tmp_path):
    report.to_csv(tmp_path / "report.csv")
    report.to_json(tmp_path / "report.json")
    table, saved = (
        pd.read_csv(tmp_path / "report.csv"),
        json.loads((tmp_path / "report.json").read_text()),
    )
    figures = table[table["group"].isna()].set_index("metric")["value"]
    assert figures.dropna().to_dict() == pytest.approx(
        {k: v for k, v in saved["metrics"].items() if v is not None}
    )
    assert set(table["group"].dropna()) == {MARKUP, "'" + FORMULA}
    assert saved["by_group"][FORMULA]["size"] == report.by_group["size"][FORMULA]
    assert MARKUP not in report._repr_html_() and "srcdoc" in report._repr_html_()
    frame = report.to_frame().dropna(subset="low")
    assert len(frame) > 40 and (frame["low"] <= frame["value"] + 1e-9).all()
    assert (frame["value"] <= frame["high"] + 1e-9).all()


def test_the_split_adds_up_and_is_that_of_effects(loans, loans_scm, plain_model):
    report = cgf.audit(plain_model, loans, loans_scm, draws=1, nodes=loans.ids)
    parts = [report[f"effect_through_{way}"] for way in ("own_features", "neighbors", "edges")]
    assert sum(parts) == pytest.approx(report["total_effect"])
    total = cgf.effects(loans, loans_scm, plain_model, resamples=0)["total_effect"]
    assert report["total_effect"] == pytest.approx(total, abs=0.015)
    assert report["total_variation"] == pytest.approx(report["mean_difference"])
    assert any("base rates differ" in finding for finding in report.findings)
    assert not any("nearly equals" in finding for finding in report.findings)


def test_several_classes_and_columns_and_missing_labels():
    nodes, edges = mixed_tables(size=600)
    nodes.loc[::7, "job"] = None
    graph = as_graph(nodes, edges, target="job", favorable="x", sensitive=["owns", "age"])
    model = cgf.train(graph, method="plain", epochs=60)
    report = cgf.audit(model, graph, cgf.SCM({"score": ["age"]}).fit(graph), nodes=graph.ids)
    known, decisions = nodes["job"].notna(), model.predict(graph)
    groups = pd.DataFrame({"owns": nodes["owns"], "age": pd.qcut(nodes["age"], 4, labels=False)})
    theirs = fairlearn.metrics.MetricFrame(
        metrics={
            "accuracy": accuracy_score,
            "precision": lambda a, b: precision_score(a == "x", b == "x", zero_division=np.nan),
        },
        y_true=nodes["job"][known],
        y_pred=decisions[known],
        sensitive_features=groups[known],
    ).by_group
    np.testing.assert_allclose(report.by_group[["accuracy", "positive_predictive_value"]], theirs)
    assert report.by_group["size"].sum() == 600 and report["hgr_age"] > 0
    assert report["any_class_parity_difference"] >= report["demographic_parity_difference"]
    assert "Calibration" in report.to_html()


@pytest.mark.parametrize(
    "leak",
    [
        lambda yes, rng: np.where(yes, rng.random(len(yes)) + 1, 0),
        lambda yes, rng: np.where(yes, rng.normal(size=len(yes)), np.nan),
        lambda yes, rng: np.where(yes, rng.choice(["p", "r"], len(yes)), "q"),
    ],
)
def test_a_column_that_nearly_equals_the_label_is_pointed_out(leak):
    nodes, _ = mixed_tables()
    yes = (nodes["label"] == "yes") ^ (nodes.index < 3)
    graph = as_graph(nodes.assign(later=leak(yes, np.random.default_rng(0))))
    findings = [text for text in cgf.audit(nodes["label"], graph).findings if "nearly" in text]
    assert len(findings) == 1 and "'later'" in findings[0] and "98.8%" in findings[0]


def test_the_front_runs_from_useful_to_fair(tmp_path):
    graph = mixed_graph(size=800)
    asked = {"strengths": [0, 0.3, 10], "training": {"epochs": 100}, "draws": 1}
    comparison = cgf.compare({}, graph, cgf.SCM(SPEC).fit(graph), **asked)
    front = comparison.front()
    assert front["graph_flip_rate"].is_monotonic_decreasing
    assert front["graph_flip_rate"].iloc[0] > 5 * front["graph_flip_rate"].iloc[-1]
    assert front["auc"].iloc[0] > front["auc"].iloc[-1] + 0.05
    assert front["on_front"][front["auc"].idxmax()]
    line = comparison.plot().axes[0].lines[0].get_xydata()
    np.testing.assert_allclose(line, front[front["on_front"]].iloc[::-1, :2])
    assert "strength 0.3" in comparison.to_html()
    comparison.to_csv(tmp_path / "all.csv")
    assert pd.read_csv(tmp_path / "all.csv", index_col=0).loc["auc"].tolist() == pytest.approx(
        front["auc"].tolist()
    )
