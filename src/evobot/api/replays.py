"""The replay of a trial that is scored for the purpose."""

from dataclasses import dataclass

from evobot.api.evaluation import score_in
from evobot.api.experiments import Changes, ExperimentLike, robot_and_experiment
from evobot.api.robots import RobotLike
from evobot.drawing.filming import replay_of
from evobot.drawing.replay import Replay, ScoredRobot
from evobot.errors import located
from evobot.experiment.evaluator import Evaluator
from evobot.experiment.robot_files import AnyRobot
from evobot.experiment.schema import Experiment, style_of, worlds_of
from evobot.score import Score
from evobot.tasks.registry import PythonTask
from evobot.tasks.reward import Reward
from evobot.viewer.playlist import SingleReplay


@dataclass(frozen=True)
class Request:
    """Which trial a user asks to see, and how it is scored. `evobot.view` describes each."""

    trial: int | None = None
    seed: int | None = None
    changes: Changes | None = None
    task: PythonTask | None = None
    trust: bool = False

    @property
    def trial_number(self) -> int:
        return 1 if self.trial is None else self.trial

    @property
    def changes_the_trial(self) -> bool:
        return self.seed is not None or bool(self.changes)


def trial_replay_of(robot: AnyRobot, experiment: Experiment, title: str) -> Replay:
    """The first of the trials that `simulate` scores."""
    return replay_of(scored_afresh(robot, experiment, title), 1, (title,))


def one_trial(
    robot: RobotLike, world: ExperimentLike | None, title: str, request: Request
) -> SingleReplay:
    options = request.changes, request.seed, request.task, request.trust
    loaded, experiment = robot_and_experiment(robot, world, *options)
    scored = scored_afresh(loaded, experiment, "robot" if robot is loaded else title, request.task)
    return SingleReplay(replay_of(scored, request.trial_number, (title,)))


def scored_afresh(
    robot: AnyRobot, experiment: Experiment, place: str, task: PythonTask | None = None
) -> ScoredRobot:
    """As `simulate` scores it. `place` names the robot in any error."""
    with located(place):
        score = score_in(experiment, robot, task)
    evaluator = Evaluator(experiment, task)
    scored = scored_before(robot, experiment, score, evaluator.fitness().task.unit)
    return scored._replace(reward=evaluator.reward()) if scored.is_rewarded else scored


def scored_before(robot: AnyRobot, experiment: Experiment, score: Score, unit: str) -> ScoredRobot:
    """With a score that is known already, so that no user's task is run."""
    is_rewarded = style_of(experiment) is Reward
    return ScoredRobot(robot, worlds_of(experiment), experiment.seed, score, is_rewarded, unit)
