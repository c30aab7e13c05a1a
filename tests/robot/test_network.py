import math

import numpy as np
import pytest

import evobot
from evobot.robot.brain import Address, Brain, Kind, Neuron
from evobot.robot.network import Network, update
from tests.robots import reference

EYE, A, B = Address("Eye", 0), Address("A", 0), Address("B", 0)


def trace(neurons, weights, inputs, interval=0.1):
    network = Network.of(Brain.of([EYE], neurons, [], weights))
    values = []
    for tick, value in enumerate(inputs):
        network.inputs[0] = value
        update(network, tick * interval, interval)
        values.append(network.values.copy())
    return np.array(values)


def test_a_sigmoid_subtracts_its_bias():
    (value,) = trace([Neuron(A, bias=0.5, gain=2)], {(EYE, A): 3}, [1])
    assert value == pytest.approx(1 / (1 + math.exp(-2 * (3 - 0.5))))


def test_an_oscillator_ignores_its_inputs():
    wave = Neuron(A, Kind.OSCILLATOR, period=0.4, phase=0.25, gain=0.8)
    assert trace([wave], {(EYE, A): 3}, [5, 1, 7, 2])[:, 0] == pytest.approx(
        [0.1, 0.5, 0.9, 0.5], abs=1e-6
    )


def test_a_signal_takes_one_update_to_pass_through_a_neuron():
    neurons = [Neuron(A, Kind.LINEAR), Neuron(B, Kind.LINEAR, bias=1)]
    values = trace(neurons, {(EYE, A): 2, (A, B): 3}, [1, 0, 0])
    assert values.tolist() == [[2, -1], [0, 5], [0, -1]]


def test_a_linear_loop_stays_finite():
    values = trace([Neuron(A, Kind.LINEAR)], {(EYE, A): 1, (A, A): -3}, [1] * 200)
    assert abs(values[-1, 0]) == 1e6


def test_a_ctrnn_neuron_relaxes_with_its_time_constant():
    values = trace([Neuron(A, Kind.CTRNN, tau=0.3, bias=1)], {(EYE, A): 2}, [1] * 5)[:, 0]
    potentials = 2 * (1 - np.exp(-0.1 * np.arange(1, 6) / 0.3))
    assert values == pytest.approx(1 / (1 + np.exp(1 - potentials)), abs=1e-6)


def test_a_period_of_zero_stills_every_sigmoid_but_no_other_oscillator():
    neurons = [
        Neuron(A, Kind.OSCILLATOR),
        Neuron(B),
        Neuron(Address("C", 0), Kind.OSCILLATOR, period=1),
    ]
    assert np.isnan(trace(neurons, {}, [0, 0])).tolist() == [
        [True, False, False],
        [True, True, False],
    ]


def test_outputs_are_robogens(robogen_data):
    records = reference(robogen_data, "brains.json")["robots"]
    assert len(records) == 10
    for record in records:
        brain = evobot.load_robot(robogen_data / "reference" / record["file"]).brain
        network = Network.of(brain)
        assert [str(address) for address in brain.layout.inputs] == record["input_neurons"]
        for number, tick in enumerate(record["ticks"]):
            network.inputs[:] = tick["sensors"]
            update(network, number * 0.04, 0.04)
            assert network.values == pytest.approx(tick["motors"] + tick["hidden"], abs=1e-5)
