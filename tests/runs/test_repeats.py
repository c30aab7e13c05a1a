"""A robot that is bred again is simulated again only if its score could differ."""

import pytest

import evobot
from evobot.experiment.evaluator import Evaluator
from tests.commands import BRIEF

FEW_MUTATIONS = {
    "robot": {"file": "gecko", "keep_brain": False},
    "evolution": {"mode": "brain", "generations": 4, "brain": {"mutation_rate": 0.003}},
}


class Lucky(evobot.Task):
    def score(self, trial):
        return trial.random.random()


@pytest.mark.parametrize(
    ("changes", "task", "repeats_are_simulated"),
    [
        ({}, None, False),
        ({"world.motor_noise": 0.1}, None, True),
        ({"world.sensor_noise": 0.1}, None, True),
        ({"world.variation.draws": 1}, None, True),
        ({"task": "target", "world.targets.count": 1, "robot.senses": ["target"]}, None, True),
        ({}, Lucky, True),
    ],
)
def test_each_score_is_what_its_own_seed_gives(
    tmp_path, monkeypatch, changes, task, repeats_are_simulated
):
    simulated, score = [], Evaluator.__call__

    def counted(evaluator, robots, seeds):
        simulated.extend(robots)
        return score(evaluator, robots, seeds)

    monkeypatch.setattr(Evaluator, "__call__", counted)
    run = evobot.evolve(FEW_MUTATIONS, out=tmp_path, changes=BRIEF | changes, task=task)
    table = run.table("individuals")
    robots = [run.robot(number) for number in table["id"]]
    assert len(set(robots)) < len(robots)
    audited = 2  # The champion, and its body at rest.
    assert len(simulated) - audited == len(robots if repeats_are_simulated else set(robots))
    afresh = score(Evaluator(run.experiment, task), robots, table["seed"])
    assert [one.fitness for one in afresh] == table["fitness"]
