"""Values from real ratings, beside their means and medians."""

from collections.abc import Iterator

import crowdbayes as cb
from benchmarks import real


def snow() -> Iterator[dict]:
    """Correlation with the truth in snow2008."""
    for name in real.RATINGS:
        votes, truth = real.snow(name)
        by_task = votes.groupby("task").label
        ours, mean, median = (
            x.corr(truth) for x in (cb.fit(cb.Ratings(votes)).values, by_task.mean(), by_task.median())
        )
        best = "yes" if ours > max(mean, median) else "no"
        yield {"task": name, "default": ours, "mean": mean, "median": median, "best": best}


SECTIONS = [snow]
