import runpy
from pathlib import Path

import pytest

from tutorials import compas, law_school


def test_law_school_errors_are_the_papers(public_data):
    errors = list(law_school.held_out_errors().values())
    assert errors == pytest.approx([0.873, 0.894, 0.929, 0.918], abs=0.02)


def test_compas_gap_splits_as_published(public_data):
    found = compas.decompose(f"{public_data}/compas/compas_extract.csv", resamples=0)
    assert found["total_variation"] == pytest.approx(0.0864, abs=5e-5)
    assert 0.051 - 0.01 <= found["counterfactual_indirect"] <= 0.057 + 0.01
    assert 0.032 - 0.01 <= found["counterfactual_spurious"] <= 0.040 + 0.01


def test_the_main_job_ends_with_the_fair_model_far_ahead(capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "tutorials/main_job.py"))
    last = capsys.readouterr().out.splitlines()[-3:]
    plain, unaware, fair = (float(line.split()[1].rstrip("%")) for line in last)
    assert fair < 3 < 20 < min(plain, unaware)
