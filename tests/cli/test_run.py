import json
import subprocess
import sys

import pandas as pd
import pytest

import causalgraphfair as cgf
from causalgraphfair.cli import main
from tests.training.test_long_runs import stopping_at


@pytest.fixture
def own_files(loans, loans_scm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans.to_csv("nodes.csv", "edges.csv")
    (tmp_path / "diagram.txt").write_text("\n".join(loans_scm.diagram.lines()))
    return (
        "run nodes.csv --edges edges.csv --sensitive gender --target approved --diagram diagram.txt"
    )


def test_run_on_a_users_files(own_files, loans, tmp_path, capsys):
    assert main(own_files.split()) == 0
    verdicts = next(line for line in capsys.readouterr().out.splitlines() if "Verdict" in line)
    assert verdicts.split() == ["Verdict", "over", "budget", "inconclusive"]
    folder = tmp_path / "runs/nodes"
    report = cgf.audit(
        cgf.load(folder / "model.safetensors"), loans, cgf.load(folder / "scm.safetensors")
    )
    assert json.loads((folder / "report.json").read_text())["metrics"]["auc"] == report["auc"]
    page = (folder / "report.html").read_text()
    assert "The least budget that would pass" in page and "for the plain model" in page
    assert all(report.record["fingerprints"][name] in page for name in ("model", "scm"))
    advice = f"recourse {folder} --node 5 --action savings=increase"
    assert main(advice.split()) == 1 and "with --favorable" in capsys.readouterr().err
    assert main([*advice.split(), "--favorable", "yes"]) == 0
    assert "approved = yes" in capsys.readouterr().out
    question = f"what-if {folder} --node 5 --do gender=male --add-edge 9 --draws 1 --plot a.png"
    assert main(question.split()) == 0
    model, scm = (cgf.load(folder / f"{name}.safetensors") for name in ("model", "scm"))
    do = {"gender": "male", cgf.EDGES: cgf.EdgeChange(add=[(9, 5)])}
    assert capsys.readouterr().out.strip() == str(
        cgf.what_if(model, loans, scm, node=5, do=do, draws=1)
    )
    assert (tmp_path / "a.png").exists()
    assert main([*question.replace("--node 5", "--node nobody").split(), "--overwrite"]) == 1
    assert "'nobody'" in capsys.readouterr().err
    node = loans.ids[model.predict(loans) == "no"][0]
    actions = "--action savings=0..50000 --action city=north,east --action schooling=increase"
    actions += " --favorable yes"
    assert main(f"recourse {folder} --node {node} {actions} --cost savings=2".split()) == 0
    allowed = {"savings": (0, 5e4), "city": ["north", "east"], "schooling": "increase"}
    advice = cgf.recourse(model, loans, scm, node=node, actions=allowed, costs={"savings": 2})
    assert capsys.readouterr().out.strip() == str(advice)
    everyone = (
        f"recourse {folder} --all plans.csv --action late_payments=decrease --favorable yes".split()
    )
    assert (main(everyone), main(everyone)) == (0, 1)
    plans = pd.read_csv("plans.csv")
    assert len(plans) == (model.predict(loans) == "no").sum()
    assert plans.query("found")["do"].str.fullmatch(r"late_payments=\d").all()
    assert main([*own_files.split(), "--out", str(folder)]) == 1
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("gender", "sex", "Unknown column 'sex'"),
        ("nodes.csv", "absent.csv", "absent.csv"),
        ("nodes.csv", "credt", "Did you mean 'credit'"),
        ("--target approved", "", "--target"),
        ("--target", "--favorable ok --target", "'no', 'yes'"),
        ("--target", "--flip-budget 5 --target", "between 0 and 1"),
        ("--target", "--type city=count --target", "'city' holds"),
    ],
)
def test_a_mistake_is_one_line_and_a_failure(own_files, capsys, old, new, message):
    assert main(own_files.replace(old, new).split()) == 1
    assert message in capsys.readouterr().err


def test_an_interrupted_run_saves_its_best_and_goes_on(own_files, tmp_path, monkeypatch):
    command = [*own_files.split(), "--epochs", "30", "--out", "out"]
    with monkeypatch.context() as patch:
        stopping_at(15, KeyboardInterrupt, patch)
        assert main(command) == 130
    assert cgf.load("out/plain.interrupted.safetensors").training.validation["epoch"] == 10
    assert main(command) == 0
    assert not list((tmp_path / "out").glob("*.checkpoint"))


def test_help_and_metrics_load_no_torch():
    code = (
        "import sys, contextlib, causalgraphfair.metrics, causalgraphfair.cli as cli\n"
        "with contextlib.suppress(SystemExit): cli.main(['recourse', '--help'])\n"
        "sys.exit(bool({'torch', 'sklearn', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
