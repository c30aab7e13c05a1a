import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evobot.analysis.report.anatomy import controller_weights
from evobot.analysis.report.bodies import body_diversity
from evobot.analysis.report.logs import includes_failures
from evobot.analysis.report.offline import brain_diversity
from evobot.analysis.report.records import Curve
from evobot.analysis.statistics import cliffs_delta, least_p, medians, rank_test
from evobot.errors import EvobotError
from evobot.files import File
from evobot.robogen.fitness_log import read_fitness_log
from evobot.worlds.arena.controller import Controller
from tests.robots import CORE, robot

samples = st.lists(st.integers(-5, 5), min_size=2, max_size=5).map(lambda v: np.array(v, float))
LOG = "1 0.5 -0.25 0.125\n2 1.5 1 0.5\n"


def log(text):
    return read_fitness_log(File("log.txt", text.encode()))


def test_a_medians_interval_is_the_sign_tests():
    # Of ten runs, at most one is below the median with a chance of 11/1024; at most two, 56/1024.
    assert medians(np.arange(10.0, 0, -1)) == (5.5, 2, 9)
    assert medians(np.arange(6.0)) == (2.5, 0, 5)
    assert np.isnan(medians(np.arange(5.0)).low)


def test_p_values_count_the_ways_to_split_the_runs():
    low = np.arange(4.0)
    assert rank_test(low, low + 4) == pytest.approx(2 / 70) == least_p(4, 4)
    assert rank_test(low, low + 2.5) == pytest.approx(4 / 70)
    assert rank_test(np.full(4, -np.inf), np.ones(4)) == pytest.approx(2 / 70)
    assert rank_test(np.ones(4), np.ones(4)) == 1


@given(samples, samples)
def test_cliffs_delta_is_wins_less_losses(one, other):
    delta = cliffs_delta(one, other)
    assert delta.value == pytest.approx(np.mean([np.sign(a - b) for a in one for b in other]))
    assert -1 <= delta.low <= delta.value <= delta.high <= 1
    assert delta.high - delta.low > 0.3
    assert cliffs_delta(other, one).low == pytest.approx(-delta.high)


def test_the_interval_of_cliffs_delta_covers_the_truth_95_times_in_100():
    truth = 0.5205  # For normal groups a standard deviation apart: erf(1/2).
    draws = np.random.default_rng(1).normal(size=(600, 2, 10))
    deltas = [cliffs_delta(one + 1, other) for one, other in draws]
    assert 0.93 < np.mean([delta.low <= truth <= delta.high for delta in deltas]) < 0.98


def test_a_curve_is_read_between_its_points():
    curve = Curve(np.array([2.0, 4]), np.array([1.0, 7]))
    assert curve.means(np.array([0, 3, 4])).tolist() == [3, 7]
    assert curve.latest(np.array([2, 3.9, 4])).tolist() == [1, 1, 7]


def test_body_diversity_ignores_names_but_not_places():
    one, renamed, moved = (
        robot(f"{CORE}\t{slot} FixedBrick {name} 0\n").body for slot, name in ("0A", "0B", "1A")
    )
    assert body_diversity([one]) == body_diversity([one, renamed]) == 0
    assert body_diversity([one, renamed, moved]) == pytest.approx((0 + 2 / 3 + 2 / 3) / 3)


def test_a_controllers_genes_are_laid_out_by_connection():
    genes = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
    controller = Controller(sensor_angles=(0.0,), hidden=1, weights=genes)
    sources, targets, weights = controller_weights(controller)
    assert sources == ["proximity 0°", "hidden 1", "constant 1"]
    assert targets == ["hidden 1", "left wheel", "right wheel"]
    np.testing.assert_equal(weights, [[0.1, np.nan, 0.2], [np.nan, 0.3, 0.4], [np.nan, 0.5, 0.6]])
    mirror = controller.with_weights(-np.array(genes))
    assert brain_diversity([controller, mirror]) == pytest.approx(0.35)


@given(st.lists(st.floats(-20, 20), min_size=1, max_size=50), st.integers(0, 5))
def test_failures_are_told_from_a_generations_mean_and_deviation(fitness, failures):
    scores = np.array(fitness + [-10000.0] * failures)
    assert includes_failures(scores.max(), scores.mean(), scores.std()) == (failures > 0)


@pytest.mark.parametrize(
    "text",
    [
        LOG,
        "note gen best mean sd\nok 1 0.5 -0.25 0.125\nok 2 1.5 1 0.5",
        "\ufeff" + LOG.replace("\n", "\r\n\r\n"),
        'Run 3 of May\n"gen","best","avg","std"\n' + LOG.replace(" ", ",") + ",,,\n",
        LOG.replace(" ", ";").replace(".", ","),
        "mean\tbest\tstd\tgeneration\n-0.25\t0.5\t0.125\t1\n1\t1.5\t0.5\t2",
    ],
)
def test_a_log_is_read_however_it_was_saved(text):
    assert log(text) == [(1, 0.5, -0.25, 0.125), (2, 1.5, 1, 0.5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 about 2 1 0\n2 2 1 0\n", "line 1: the line has 5 values"),
        ("1 (2) (3) 0\n", r"line 1: the best is '\(2\)'"),
        ("1,about 2,1,0\n2,2,1,0\n", "line 1: the line has 2 values"),
        ("", "no finished generation"),
        (LOG + "3 1.5\n", "line 3: the line has 2 values"),
        (LOG + "3 nan 1 1\n", "line 3: the best is 'nan'"),
        (LOG + LOG, "line 3: generation 1 follows 2"),
        ("1 1 2 0\n", "line 1: no population has a best of 1"),
        ("1 1,234 1 0\n", "line 1: the best is '1,234'"),
    ],
)
def test_a_faulty_log_is_refused_by_line(text, message):
    with pytest.raises(EvobotError, match=message):
        log(text)
