"""Time evaluations under scripts, against the same ones under the built-in racing task.

Run `python -m benchmarks.scripts [ROBOT ...]`. Costs are in processor time, that of the scripts'
own processes included. Scaling is in wall time, so it needs idle cores; racing is its control.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks._measuring import processor_time_of_children, spread
from evobot import Robot, load_experiment, load_robot
from evobot.examples import examples
from evobot.executors.cores import worker_count
from evobot.experiment.evaluator import Evaluator
from evobot.files import File
from evobot.robot.brain import Brain, Neuron, motor_addresses, sensor_addresses
from evobot.tasks.scripts.processes import IDLE

ROUNDS = 5
EVALUATIONS = 32
"""In one batch."""
EXPERIMENT = load_experiment({"world": {"lights": [{"position": [1.0, 1.0, 0.3]}]}})

# As people write them: with global variables, and asking for each list again at every step.
READS_EVERYTHING = """{
  sum: 0,
  afterSimulationStep: function () {
    sensors = this.getRobot().getSensors();
    for (i = 0; i < sensors.length; i++) this.sum += sensors[i].read();
    motors = this.getRobot().getMotors();
    for (i = 0; i < motors.length; i++)
      this.sum += motors[i].getPosition() + motors[i].getVelocity() + motors[i].getTorque();
    return true;
  },
  getFitness: function () { return this.sum; },
}"""

MOVES_A_LIGHT = """{
  steps: 0,
  afterSimulationStep: function () {
    this.getEnvironment().getLightSources()[0].setPosition(1, ++this.steps / 1000, 0.3);
    return true;
  },
  getFitness: function () { return this.steps; },
}"""

BUILT_IN, RACING, READING, MOVING = (
    Evaluator(EXPERIMENT.model_copy(update={"task": task}))
    for task in (
        "racing",
        File.read(examples()["race"] / "racing.js"),
        File("reads.js", READS_EVERYTHING.encode()),
        File("moves.js", MOVES_A_LIGHT.encode()),
    )
)


def robots() -> dict[str, Robot]:
    body = load_robot(examples()["avoid"] / "rover.txt").body
    wheels = [Neuron(address, bias=n - 0.7) for n, address in enumerate(motor_addresses(body))]
    rover = Robot(body, Brain.of(sensor_addresses(body), wheels, [], {}))
    return {"crawler": load_robot(examples()["gait"] / "crawler.txt"), "rover": rover}


def processor_time() -> float:
    IDLE.close()  # A child's time is counted only once it has ended.
    return time.process_time() + processor_time_of_children()


def cost(evaluator: Evaluator, robot: Robot, count: int = EVALUATIONS) -> float:
    """Seconds for each evaluation after the first, which starts a process."""

    def total(evaluations: int) -> float:
        began = processor_time()
        evaluator([robot] * evaluations, range(evaluations))
        return processor_time() - began

    return (total(count + 1) - total(1)) / count


def speed_up(evaluator: Evaluator, robot: Robot, threads: int) -> float:
    def wall_time(workers: int) -> float:
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(evaluator, [[robot]] * workers, [[0]] * workers))
            began = time.perf_counter()
            batch = [robot] * EVALUATIONS
            list(pool.map(evaluator, [batch] * workers, [range(EVALUATIONS)] * workers))
            return (time.perf_counter() - began) / workers

    return wall_time(1) / wall_time(threads)


def print_cost(label: str, evaluator: Evaluator, robot: Robot, count: int = EVALUATIONS) -> None:
    ratios = [cost(evaluator, robot, count) / cost(BUILT_IN, robot) for _ in range(ROUNDS)]
    print(f"  {label}: {spread(ratios)} × the time")


def print_scaling(robot: Robot, threads: int) -> None:
    rounds = [
        [speed_up(task, robot, threads) for task in (READING, BUILT_IN)] for _ in range(ROUNDS)
    ]
    script, control = map(spread, zip(*rounds, strict=True))
    print(f"  reading on {threads} threads: {script} × as fast; built in: {control} ×")


def main() -> None:
    for name, robot in ({path: load_robot(path) for path in sys.argv[1:]} or robots()).items():
        built_in, script = (task([robot], [0])[0].fitness for task in (BUILT_IN, RACING))
        print(f"{name} {robot!r}: {cost(BUILT_IN, robot) * 1000:.1f} ms built in")
        print(f"  racing scores {built_in:.12f} built in, and {script:.12f} as a script")
        print_cost("racing, with no per-step hook", RACING, robot)
        print_cost("reading every sensor and motor", READING, robot)
        print_cost("moving a light at every step", MOVING, robot, count=1)
        print_scaling(robot, worker_count(None))


if __name__ == "__main__":
    main()
