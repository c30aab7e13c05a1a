# The public names. Type checkers read this file, and so does `__init__.py`.

from .algorithms.offline.optimiser import Optimiser as Optimiser
from .api.evaluation import Evaluation as Evaluation
from .api.evaluation import audit as audit
from .api.evaluation import evaluate as evaluate
from .api.evaluation import simulate as simulate
from .api.experiments import load_experiment as load_experiment
from .api.exports import export as export
from .api.inspection import inspect as inspect
from .api.reports import report as report
from .api.robots import load_robot as load_robot
from .api.robots import save_robot as save_robot
from .api.runs import evolve as evolve
from .api.runs import open_run as open_run
from .api.runs import resume as resume
from .api.variation import crossover as crossover
from .api.variation import mutate as mutate
from .api.variation import random_robot as random_robot
from .api.viewer import picture as picture
from .api.viewer import view as view
from .encodings.encoding import Encoding as Encoding
from .errors import EvobotError as EvobotError
from .errors import EvobotWarning as EvobotWarning
from .examples import new as new
from .experiment.schema import Experiment as Experiment
from .robot.robot import Robot as Robot
from .runs.progress import Progress as Progress
from .runs.run import Run as Run
from .score import Score as Score
from .tasks.reward import Reward as Reward
from .tasks.task import Task as Task
from .tasks.task import Trial as Trial
from .worlds.arena.controller import Controller as Controller
from .worlds.arena.readings import Readings as Readings

__version__: str
