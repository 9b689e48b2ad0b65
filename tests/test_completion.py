"""An editor completes results and tables from their types alone, with nothing run."""

from pathlib import Path

import jedi
import pytest


@pytest.mark.parametrize(
    ("expression", "name"),
    [
        ("cb.fit(cb.Labels(frame))", "doubtful"),
        ("cb.fit(cb.HBTL(frame))", "ranking"),
        ("cb.read('votes.csv')", "notes"),
        ("cb.load('fit.npz')", "answers"),
        ("cb.GLAD(frame).table", "classes"),
        ("cb.RatingModel(frame).table", "value"),
    ],
)
def test_a_name_is_completed(expression, name):
    project = jedi.Project(Path(__file__).parents[1])
    script = jedi.Script(f"import crowdbayes as cb\n{expression}.", project=project)
    assert name in {completion.name for completion in script.complete()}
