"""From the times of two sides to a ratio, and how far it can be trusted."""

from collections.abc import Sequence
from random import Random
from statistics import geometric_mean, median, quantiles

Interval = tuple[float, float]
RESAMPLES = 2000


def of_round(these: Sequence[float], those: Sequence[float]) -> float:
    """Compares each turn with the other side's next to it, which met the same noise."""
    return median(this / that for this, that in zip(these, those, strict=True))


def interval(*rows: Sequence[float]) -> Interval:
    """The 95% confidence interval of the geometric mean of the rows' medians, by the bootstrap."""
    random = Random(0)
    means = [
        geometric_mean(median(random.choices(rounds, k=len(rounds))) for rounds in rows)
        for _ in range(RESAMPLES)
    ]
    low, *_, high = quantiles(means, n=40)
    return low, high
