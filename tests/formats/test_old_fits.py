"""Fits of simulated votes that each released format wrote, beside what they showed when they were made."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pytest

import crowdbayes as cb
from crowdbayes.core.kind import BUILT_IN
from crowdbayes.inference.saving import VERSION

MODELS = {
    model.__name__: model for kind in map(cb.Kind.named, BUILT_IN) for model in map(kind.model, kind.models)
}
FOLDERS = sorted(Path(__file__).parent.glob("fit_*"))
SAMPLES = {
    f"{folder.name}/{name}": shown
    for folder in FOLDERS
    for name, shown in json.loads((folder / "shown.json").read_text()).items()
}


def opened(sample):
    return cb.load(Path(__file__).parent / f"{sample}.npz")


def assert_shows(whole, expected):
    for task, shown in expected.items():
        fit = whole[task] if isinstance(whole, Mapping) else whole
        votes = fit.table.frame.to_csv(index=False, lineterminator="\n")
        assert hashlib.sha256(votes.encode()).hexdigest().startswith(shown["votes"])
        assert {site: np.abs(fit.draws(site)).sum() for site in fit.sites} == pytest.approx(shown["draws"])
        for name in {"labels", "clusters"} & set(shown):
            assert getattr(fit, name).tolist() == shown[name]
        for name in {"confidence", "scores", "values"} & set(shown):
            assert getattr(fit, name).tolist() == pytest.approx(shown[name], rel=1e-5)
        if "workers" in shown:
            assert fit.workers.round(6).to_csv(lineterminator="\n") == shown["workers"]
        if "calibration" in shown:
            assert list(fit.calibration) == shown["calibration"]
        if "win_probability" in shown:
            chance = fit.win_probability(*fit.table.items[:2], fit.table.workers[0])
            assert chance == pytest.approx(shown["win_probability"], abs=0.02)
        if "similarity" in shown:
            assert fit.similarity(*fit.table.items[:2]) == pytest.approx(shown["similarity"])


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_every_built_in_model_has_a_sample(folder):
    assert set(MODELS) <= {path.stem for path in folder.glob("*.npz")}


@pytest.mark.parametrize("sample", SAMPLES)
def test_an_old_fit_shows_what_it_showed_and_can_be_saved_again(sample, tmp_path):
    assert_shows(opened(sample), SAMPLES[sample])
    opened(sample).save(tmp_path / "again.npz")
    assert_shows(cb.load(tmp_path / "again.npz"), SAMPLES[sample])


@pytest.mark.parametrize("sample", [sample for sample in SAMPLES if not sample.startswith(f"fit_{VERSION}")])
def test_an_old_fit_still_reports_and_scores(sample):
    from crowdbayes.report.page import render

    whole = opened(sample)
    assert "workers" in render(whole).lower()
    for fit in whole.values() if isinstance(whole, Mapping) else [whole]:
        scored = fit.score(fit.table.frame[::2])
        assert scored.tables().keys() == fit.tables().keys()
