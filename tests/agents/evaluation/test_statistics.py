"""Intervals over seeds, by simulation. Boards differ in difficulty, and runs in strength."""

import numpy as np
import pytest
from scipy import stats

from llk_agents.evaluation import statistics

TRIALS, BOARDS = 300, 300
SEED_SPREADS = pytest.mark.parametrize("spread", [0.0, 0.03, 0.08])


def simulated(generator, rate, runs, spread, difficulty=None):
    """Wins whose true mean is `rate`."""
    difficulty = generator.uniform(-1, 1, BOARDS) if difficulty is None else difficulty
    chances = rate + 0.1 * difficulty + generator.normal(0, spread, (runs, 1))
    return generator.random((runs, BOARDS)) < chances


def share_covering(truth, estimates):
    return np.mean([low <= truth <= high for _, (low, high) in estimates])


def test_student_t():
    for freedom in (1, 2, 4, 30, 999):
        assert statistics.student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-4)


@pytest.mark.parametrize("runs", [3, 5])
@SEED_SPREADS
def test_a_methods_interval_covers_its_mean_and_its_twin_is_seldom_different(runs, spread):
    generator, rates, gains = np.random.default_rng(0), [], []
    for _ in range(TRIALS):
        difficulty = generator.uniform(-1, 1, BOARDS)
        one, twin, better = (
            simulated(generator, rate, runs, spread, difficulty) for rate in (0.4, 0.4, 0.7)
        )
        rates.append(statistics.clear_rate(one))
        gains.append((statistics.difference(one, twin), statistics.difference(better, one)))
    same, different = zip(*gains, strict=True)
    assert share_covering(0.4, rates) >= 0.9
    assert share_covering(0, same) >= 0.93
    assert share_covering(0.3, different) >= 0.9
    assert share_covering(0, different) < 0.5  # so the intervals are not merely wide


@pytest.mark.parametrize("runs", [3, 5])
@SEED_SPREADS
def test_the_intervals_over_ids(runs, spread):
    generator, rates = np.random.default_rng(0), np.array([0.3, 0.38, 0.7])
    trials = [[simulated(generator, rate, runs, spread) for rate in rates] for _ in range(150)]
    true_iqm = stats.trim_mean(generator.normal(rates, spread, (10**5, 3)).ravel(), 0.25)
    assert share_covering(rates.mean(), map(statistics.mean_over_ids, trials)) >= 0.9
    estimates = list(map(statistics.interquartile_mean, trials))
    assert share_covering(true_iqm, estimates) >= 0.9
    assert share_covering(true_iqm + 0.2, estimates) < 0.5
    every_run = np.concatenate([wins.mean(axis=1) for wins in trials[0]])
    assert estimates[0][0] == pytest.approx(stats.trim_mean(every_run, 0.25))
