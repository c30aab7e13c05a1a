import numpy as np
import pytest

from evobot.algorithms.online.records import TrialKind
from evobot.algorithms.online.scheme import SearchSpace
from evobot.worlds.simulation import NO_POWER
from tests.algorithms.online.worlds import (
    SCHEMES,
    Hill,
    changed,
    distributed,
    encapsulated,
    island,
    master,
    new_driver,
    new_scheme,
)


def live(scheme, rewards, heard, steps):
    """Tell a scheme the same things at every interval."""
    block = np.tile(np.array(rewards, np.float32), (scheme.settings.interval, 1))
    for _ in range(0, steps, scheme.settings.interval):
        scheme.tell(block, np.array(heard, np.int32))


@pytest.mark.parametrize("name", [name for name in SCHEMES if "master" not in name])
def test_a_robot_knows_only_what_its_radio_brought_it(name):
    class Rigged(Hill):
        def advance(self, steps):
            rewards = super().advance(steps)
            rewards[:, 2:] *= -1
            return rewards

    # Robots 0 and 1 hear only each other, though they are overheard.
    settings = changed(SCHEMES[name], evaluations=30)
    runs = [new_driver(settings, kind(heard=[1, 0, 0, 2]), 1).advance() for kind in (Hill, Rigged)]
    plain, rigged = (run.evaluations for run in runs)
    assert np.array_equal(plain[plain["robot"] < 2], rigged[rigged["robot"] < 2])
    assert not np.array_equal(plain, rigged)


def test_reevaluations_and_migrants_come_at_their_rates():
    settings = island(evaluations=100, reevaluation_rate=0.3, migration_rate=0.5)
    kinds = new_driver(settings, Hill(heard=np.roll(range(50), 1)), 1).advance().evaluations["kind"]
    assert np.bincount(kinds) / len(kinds) == pytest.approx([0.35, 0.3, 0.35], abs=0.025)


def test_a_migrant_is_judged_by_its_local_score():
    settings = island(reevaluation_rate=0, migration_rate=1)
    scheme = new_scheme(settings, Hill(heard=[1, -1]), 1)
    live(scheme, [0.5, 0.9], [1, -1], 120)
    own, foreign = scheme.champions(np.arange(2))[0]
    assert np.array_equal(scheme.ask()[0], foreign)
    live(scheme, [0.4, 0], [1, -1], 60)
    assert np.array_equal(scheme.champions(np.arange(2))[0], [own, foreign])
    live(scheme, [0.6, 0], [1, -1], 60)
    assert np.array_equal(scheme.champions(np.arange(2))[0], [foreign, foreign])


def test_the_master_keeps_the_best_that_any_robot_found():
    driver = new_driver(master(mu=3, evaluations=10), Hill(heard=[-1] * 4), 1)
    best = driver.advance().evaluations["score"].max()
    assert driver.champions()[1].tolist() == [best] * 4


def test_random_search_draws_uniformly_within_the_bounds():
    settings = encapsulated(algorithm="random-search", reevaluation_rate=0)
    scheme = new_scheme(settings, Hill(heard=[-1] * 2000), 1, start=Hill.summit)
    live(scheme, [0] * 2000, [-1] * 2000, 60)
    quantiles = np.quantile(scheme.ask(), [0, 0.25, 0.5, 0.75, 1], axis=0)
    assert quantiles == pytest.approx(np.linspace(*Hill.gene_bounds, 5), abs=0.1)


def test_a_fitter_partner_is_likelier_to_be_accepted():
    tiny = {"sigma_initial": 1e-9, "sigma_min": 1e-9, "reevaluation_rate": 0}
    settings = distributed(broadcast_steps=60, **tiny)
    scheme = new_scheme(settings, Hill(heard=[-1] * 1002), 1)
    scores = [1, 0.25] + [0] * 1000
    live(scheme, scores, [-1] * 1002, 60)
    live(scheme, scores, [-1, -1] + [0] * 1000, 60)  # all learn how good a robot can be
    own = scheme.champions(np.arange(1002))[0]
    from_best = np.isclose(scheme.ask()[2:], own[0]).mean()
    live(scheme, scores, [-1, -1] + [1] * 1000, 60)
    from_poor = np.isclose(scheme.ask()[2:], own[1]).mean()
    assert (from_best, from_poor) == pytest.approx((1 / 2, 0.25 / 2), abs=0.03)


def test_genes_pass_from_the_fit_to_the_unfit():
    settings = distributed(algorithm="gene-transfer", sigma=1e-9, transfer_share=1)
    scheme = new_scheme(settings, Hill(heard=[1, 0]), 1)
    fit, unfit = scheme.ask().copy()
    for scores in ([0, 1], [1, 0]):  # each learns the range of scores
        live(scheme, scores, [-1, -1], 60)
    assert np.array_equal(scheme.ask(), [fit, unfit])
    live(scheme, [1, 0], [1, 0], 60)
    assert scheme.ask() == pytest.approx(np.array([fit, fit]))


def test_robots_that_all_equal_their_best_still_change():
    scheme = new_scheme(distributed(algorithm="gene-transfer"), Hill(heard=[1, 0]), 1)
    for score in (-1, 0):
        live(scheme, [score] * 2, [-1, -1], 60)
    stalled = scheme.ask().copy()
    for _ in range(10):
        live(scheme, [0, 0], [1, 0], 60)
    assert (scheme.ask() != stalled).any(axis=1).all()


MEDEA = distributed(algorithm="medea", sigma=1e-9, sigma_step=0, lifetime_evaluations=2)


def test_in_medea_a_robot_that_met_nobody_rests_in_silence_until_it_hears_a_genome():
    scheme = new_scheme(MEDEA, Hill(heard=[-1] * 3), 1)
    first, rest = scheme.ask().copy(), Hill.genes.resting
    live(scheme, [0] * 3, [1, -1, -1], 60)
    assert np.array_equal(scheme.ask(), first)
    live(scheme, [0] * 3, [-1] * 3, 60)
    assert scheme.ask() == pytest.approx(np.array([first[1], rest, rest]))
    live(scheme, [0] * 3, [1, 2, 0], 120)
    assert scheme.ask() == pytest.approx(np.array([rest, rest, first[1]]))


@pytest.mark.parametrize(
    ("inherit", "shares"), [("sender", [0.5, 0.5]), ("message", [0.25, 0.75]), ("own", [0, 0])]
)
def test_medea_draws_fairly_among_senders_however_often_each_is_heard(inherit, shares):
    scheme = new_scheme(changed(MEDEA, inherit=inherit), Hill(heard=[-1] * 2002), 1)
    first = scheme.ask().copy()
    live(scheme, [9] + [0] * 2001, [-1, -1] + [0] * 2000, 30)
    live(scheme, [9] + [0] * 2001, [-1, -1] + [1] * 2000, 90)
    found = [np.isclose(scheme.ask()[2:], first[n]).all(axis=1).mean() for n in (0, 1)]
    assert found == pytest.approx(shares, abs=0.03)
    assert np.allclose(scheme.ask()[2:], first[2:]) == (inherit == "own")


def test_in_medea_sigma_travels_with_the_genome_and_changes_by_a_step():
    heard = np.roll(range(200), 1)
    settings = distributed(algorithm="medea", lifetime_evaluations=1, evaluations=30)
    sigmas = new_driver(settings, Hill(heard), 1).advance().evaluations["sigma"].reshape(30, 200)
    assert np.unique(sigmas[1]) == pytest.approx([0.3 * 0.65, 0.3 * 1.35])
    inherited = sigmas[1:-1, heard]
    larger = np.isclose(sigmas[2:], np.minimum(1.35 * inherited, 2))
    assert (larger ^ np.isclose(sigmas[2:], np.maximum(0.65 * inherited, 0.004))).all()
    assert larger.mean() == pytest.approx(0.5, abs=0.03)


def test_in_medea_a_robot_that_runs_out_of_energy_loses_its_genome_and_what_it_heard():
    scheme = new_scheme(MEDEA, Hill(heard=[-1] * 2), 1)
    live(scheme, [0, 0], [1, 0], 50)
    live(scheme, [0, 0], [NO_POWER, -1], 10)
    assert np.array_equal(scheme.ask()[0], Hill.genes.resting)
    live(scheme, [0, 0], [-1, -1], 60)
    assert scheme.active.tolist() == [1]


def test_in_hit_a_mature_robot_copies_a_share_of_a_fitter_ones_genes_and_matures_again():
    world = Hill(heard=[1, 0])
    world.genes = SearchSpace(*np.full((3, 20), [[-1], [1], [0]], np.float32))
    scheme = new_scheme(distributed(algorithm="hit"), world, 1)
    first = scheme.ask().copy()

    def copied():
        assert np.array_equal(scheme.ask()[1], first[1])
        return np.count_nonzero(scheme.ask()[0] == first[1])

    live(scheme, [0, 1], [1, 0], 390)
    assert copied() == 0
    live(scheme, [0, 1], [1, 0], 10)
    assert copied() == 16
    live(scheme, [9, 1], [1, 0], 390)  # Now the fitter, but it may not say so yet.
    assert copied() == 16
    assert scheme.take_births()[["robot", "parent", "other_parent"]][2:].tolist() == [(0, 2, 1)]


def test_hits_fitness_is_the_mean_of_a_sliding_window():
    scheme = new_scheme(distributed(algorithm="hit"), Hill(heard=[-1]), 1)
    live(scheme, [1], [-1], 400)
    live(scheme, [0], [-1], 100)
    assert scheme.champions(np.arange(1))[1] == pytest.approx([0.75])


def test_waiting_is_recorded():
    kinds = new_driver(MEDEA, Hill(heard=[-1, -1]), 1).advance(180).evaluations["kind"]
    assert kinds.tolist() == [TrialKind.RESIDENT] * 4 + [TrialKind.WAITING] * 2


@pytest.mark.parametrize("form", [encapsulated, island, master])
def test_a_robot_searches_only_while_its_champion_is_not_good_enough(form):
    hill = Hill()
    driver = new_driver(form(mu=2, sigma_min=0.1, sigma_max=1, good_enough=-0.3), hill, 1)
    driver.advance(200 * driver.settings.trial_steps)
    content = driver.advance(20 * driver.settings.trial_steps).evaluations
    assert (content["kind"] == TrialKind.REEVALUATION).all()
    assert (content["score"] >= -0.3).all()
    hill.summit = -hill.summit
    moved = driver.advance(20 * driver.settings.trial_steps).evaluations
    assert (moved["kind"][-40:] == TrialKind.CHALLENGER).mean() > 0.4
