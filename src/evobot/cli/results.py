"""What the commands print as their results."""

import itertools
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evobot.cli.terminal import command_line
from evobot.score import FAILED, Score

_BRITTLE = 0.8
_WARNINGS = {
    "failing": "It is failing: in half or more of the changed worlds it earns no score.",
    "flying": "It is flying: it leaves the ground for longer than a real one could.",
    "jittering": "It is jittering: a motor changes direction faster than a real one should.",
    "penetrating": "It is penetrating: a part goes over 1 cm into the ground or into another.",
}


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def print_summary(summary: Mapping[str, Any]) -> None:
    if "runs" in summary:
        print(f"{summary['runs']} runs; the study's table `runs` has a row for each.")
    best = summary["best_fitness"]
    outcome = "Every robot failed" if best is None else f"Best fitness {best:.6g}"
    print(f"{outcome}, in {summary['evaluations']:,} evaluations.")
    if failures := summary.get("failures"):
        print(f"Failed: {', '.join(f'{n:,} ({reason})' for reason, n in failures.items())}.")
    if "stored_fitness" in summary:
        print(f"That is from fresh starts; on board it was {summary['stored_fitness']:.3f}.")
    if "mean_performance" in summary:
        mean, final = summary["mean_performance"], summary["final_performance"]
        print(f"Performance {mean:.3f} over the whole run, and {final:.3f} at its end.")
        if "runs" in summary:
            print("Those are means over all the runs; the report compares any conditions.")
    if "model_steps" in summary:
        share = summary["model_steps"] / summary["robot_steps"]
        print(f"The on-board simulators took {share:,.1f} steps for each real one.")
    if summary.get("rescues"):
        print(f"Times that a robot had to be stood up again: {summary['rescues']:,}.")
    if "audit_median" in summary:
        audit = (summary[f"audit_{name}"] for name in ("median", "worst", "kept", "flags"))
        _print_verdict(*audit)
    print(f"Champion: {summary['champion']}")
    print("Watch it: ", command_line("view", Path(summary["run"])))
    print("Plot it:  ", command_line("report", Path(summary["run"])))


def print_score(score: Score) -> None:
    for number, trial in enumerate(score.trials, start=1):
        print(f"Trial {number}: {trial.fitness:.6g} ({trial.ended}, at {trial.time:g} s)")
        if trial.removed:
            print(f"  Removed from the robot's way: {', '.join(trial.removed)}")
    if score.failed:
        print(f"Failed: {score.failure}")
    print(f"Fitness: {score.fitness:.6g}")


def print_score_json(score: Score) -> None:
    trials = [
        {"fitness": t.fitness, "ended": t.ended, "time": t.time}
        | ({"removed": t.removed} if t.removed else {})
        for t in score.trials
    ]
    print_json({"fitness": score.fitness, "failure": score.failure, "trials": trials})


def print_audit(result: Mapping[str, Any]) -> None:
    rows = {"as given": result["fitness"], **result["cases"]}
    for name, fitness in rows.items():
        failure = result["failures"].get(name)
        outcome = f"failed: {failure}" if failure else f"{fitness:10.4f}"
        print(f"{name:<{max(map(len, rows))}}  {outcome}")
    print()
    _print_verdict(result["median"], result["worst"], result["kept"], result["flags"])


def _print_verdict(median: float, worst: float, kept: float | None, flags: Sequence[str]) -> None:
    share = "" if kept is None else f", so it keeps {kept:.0%} of its score"
    middle, least = ("a failure" if one == FAILED else f"{one:.4g}" for one in (median, worst))
    print(f"Audit: in changed worlds the median is {middle}{share}; the worst is {least}.")
    if kept is not None and kept < _BRITTLE:
        print("It is brittle: much of its score is luck, or suits this very world.")
    for flag in flags:
        print(_WARNINGS[flag])
    if flags:
        print("The manual's page on audits says what to do about that.")


def print_claims(result: Mapping[str, Any]) -> None:
    for claim in result["claims"]:
        _print_claim(claim)
    print("Each p is adjusted for the number of claims, by Holm's method.")
    print(f"Figures and numbers: {result['out']}")


def _print_claim(claim: Mapping[str, Any]) -> None:
    levels = zip(claim["levels"], claim["means"], strict=True)
    means = ", ".join(f"{level}: {mean:.3g}" for level, mean in levels)
    interval = f"{claim['difference_low']:+.3g} to {claim['difference_high']:+.3g}"
    print(f"{claim['claim']}: {claim['verdict'].upper()}")
    print(f"  {claim['measure']} by {claim['factor']} ({means})")
    print(f"  last less first {claim['difference']:+.3g} (95% interval {interval})")
    print(f"  Somers' D {claim['effect_size']:+.2f}", end="; ")
    print(f"{claim['test']}, {claim['runs']} runs, p = {claim['p']:.2g}\n")


def print_robot(robot: Mapping[str, Any]) -> None:
    assembly = "planar" if robot["planar"] else "not planar"
    print(f"Body: {len(robot['parts'])} parts, {robot['total_mass'] * 1000:.1f} g, {assembly}")
    _print_rows(_part_rows(robot["parts"]))
    print(f"\nSensors: {len(robot['sensors'])}")
    _print_rows([[label] for label in robot["sensors"]])
    print(f"\nMotors: {len(robot['motors'])}")
    _print_rows([[f"{one['part']}-{one['number']}", one["kind"]] for one in robot["motors"]])
    print(f"\nBrain: {len(robot['neurons'])} neurons, {len(robot['connections'])} connections")
    fan_in = Counter(connection["target"] for connection in robot["connections"])
    _print_rows([_neuron_row(neuron, fan_in[neuron["id"]]) for neuron in robot["neurons"]])
    excess = robot["robogen_hardware_excess"]
    print(f"\nRoboGen's board: {f'does not fit, with {excess}' if excess else 'fits'}")


def print_controller(controller: Mapping[str, Any]) -> None:
    sensors, neurons = controller["sensors"], controller["neurons"]
    print(f"Controller for the arena: {len(sensors)} sensors, {len(neurons)} tanh neurons")
    for sources, group in itertools.groupby(neurons, lambda neuron: neuron["sources"]):
        layer = list(group)
        weights = zip(*([*neuron["weights"], neuron["bias"]] for neuron in layer), strict=True)
        rows = [
            [source, *(f"{weight:6.3f}" for weight in row)]
            for source, row in zip([*sources, "bias"], weights, strict=True)
        ]
        print()
        _print_rows([["weight from, to", *(neuron["id"] for neuron in layer)], *rows])


def _part_rows(parts: list[dict[str, Any]]) -> list[list[str]]:
    depths: dict[str | None, int] = {None: -1}
    rows = []
    for part in parts:
        depths[part["id"]] = depth = depths[part["parent"]] + 1
        attachment = f"slot {part['slot']}, orientation {part['orientation']}" if depth else ""
        rows.append(["  " * depth + part["id"], part["type"], attachment, _values(part)])
    return rows


def _neuron_row(neuron: dict[str, Any], inputs: int) -> list[str]:
    listens = f", {inputs} inputs" if inputs else ""
    return [neuron["id"], neuron["layer"], neuron["kind"], _values(neuron) + listens]


def _values(owner: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value:.4g}" for name, value in owner["parameters"].items())


def _print_rows(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
