import pytest

from evobot import EvobotError
from tests.algorithms.online.worlds import distributed, encapsulated, island, master

IGNORED = "it would have no effect"


@pytest.mark.parametrize(
    ("scheme", "settings", "message"),
    [
        (encapsulated, {"reevaluation_rate": 1.2}, "1.2 is not valid"),
        (island, {"migration_rate": -0.1}, "-0.1 is not valid"),
        (encapsulated, {"migration_rate": 0.1}, IGNORED),
        (master, {"lambada": 5}, "there is no such setting"),
        (distributed, {"mu": 5}, IGNORED),
        (encapsulated, {"sigma_min": 2}, r"sigma_initial \(1\) is below sigma_min \(2\)"),
        (encapsulated, {"sigma_initial": 5}, r"sigma_initial \(5\) is above sigma_max \(4\)"),
        (encapsulated, {"early_stop_steps": 30}, "30 steps would stop nothing early"),
        (encapsulated, {"early_stop_margin": 0.3}, IGNORED),
        (encapsulated, {"tournament": 2}, IGNORED),
        (master, {"crossover_rate": 0.5}, IGNORED),
        (island, {"moving_average_weight": 0.1}, IGNORED),
        (encapsulated, {"combine": "average", "reevaluation_rate": 0}, IGNORED),
        (encapsulated, {"reevaluate": "champion", "mu": 2, "reevaluation_rate": 0}, IGNORED),
        (encapsulated, {"sigma_min": 0.1, "algorithm": "random-search"}, IGNORED),
        (encapsulated, {"mu": 1, "algorithm": "cma-es"}, "CMA-ES needs several parents"),
        (master, {"sigma_min": 1e-200, "algorithm": "cma-es"}, "1e-200 is too narrow"),
        (master, {"tournament": 2, "algorithm": "cma-es"}, IGNORED),
        (master, {"crossover_rate": 0.5, "algorithm": "cma-es"}, IGNORED),
        (master, {"algorithm": "random-search"}, "there is no algorithm 'random-search'"),
        (distributed, {"screening": {}, "algorithm": "medea"}, IGNORED),
        (distributed, {"screening": {}, "algorithm": "gene-transfer"}, IGNORED),
        (distributed, {"sigma": 0.1}, IGNORED),
        (distributed, {"sigma_min": 0.1, "algorithm": "medea"}, IGNORED),
        (distributed, {"transfer_share": 0.5, "algorithm": "medea"}, IGNORED),
        (distributed, {"lifetime_evaluations": 2, "algorithm": "gene-transfer"}, IGNORED),
        (distributed, {"sigma": 3, "algorithm": "medea"}, r"sigma \(3\) is outside"),
        (distributed, {"sigma_bounds": [1, 2], "sigma_step": 0, "algorithm": "medea"}, IGNORED),
    ],
)
def test_the_first_of_these_settings_is_refused(scheme, settings, message):
    with pytest.raises(EvobotError, match=f"^evolution.{next(iter(settings))}: {message}"):
        scheme(**settings)


def test_the_retests_of_a_good_enough_champion_can_be_averaged():
    assert encapsulated(good_enough=0.5, reevaluation_rate=0, combine="average").retests


@pytest.mark.parametrize(
    ("settings", "interval"),
    [
        (encapsulated(), 60),
        (encapsulated(early_stop_steps=20), 10),
        (island(broadcast_steps=45), 15),
        (master(recovery_steps=0, evaluation_steps=50), 50),
    ],
)
def test_an_interval_divides_every_period(settings, interval):
    assert settings.interval == interval


@pytest.mark.parametrize("algorithm", ["mating", "gene-transfer", "medea"])
def test_a_table_that_spells_out_the_other_algorithms_defaults_is_accepted(algorithm):
    """The `experiment.toml` in a run of format 1 is such a table."""
    others = {"sigma_max": 4.0, "combine": "overwrite", "transfer_share": 0.8}
    stored = distributed(algorithm=algorithm, sigma=0.3, lifetime_evaluations=7, **others)
    assert stored.algorithm == algorithm
