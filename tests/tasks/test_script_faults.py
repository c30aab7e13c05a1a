"""Broken and runaway scripts: each gives an error with its place, and harms nothing else."""

import hashlib
import math
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evobot import EvobotError, EvobotWarning
from evobot.examples import examples
from evobot.files import File
from evobot.tasks.scripts import script as limits
from evobot.tasks.scripts.processes import borrowed_interpreter
from evobot.worlds.modular.settings import Light, ModularSettings, Start
from tests.tasks.scripting import hooks, score

WORLD = ModularSettings(
    duration=0.05, lights=(Light(position=(1.0, 0.0, 0.1)),), starts=[Start()] * 2
)
LIGHT = "this.getEnvironment().getLightSources()[0]"


@pytest.fixture
def little_time(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.05)


def error_of(script):
    with pytest.raises(EvobotError) as raised:
        score(script, WORLD)
    return str(raised.value)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("{\n a: 1\n b: 2\n}", "task.js, line 3: SyntaxError"),
        ("{\r\n a: 1,\r\n b: nothing\r\n}", "task.js, line 3: ReferenceError: nothing"),
        ("\n", "task.js: the script is empty"),
        ("3", "task.js: the script is 3; write one object"),
        ("{ getfitness: function () {} }", "task.js: the script has no getFitness"),
        ("{ getFitness: 3 }", "task.js: getFitness is 3; make it a function"),
    ],
)
def test_the_loader_refuses(script, message):
    with pytest.raises(EvobotError, match=f"^{message}"):
        score(script)


@pytest.mark.parametrize(
    ("script", "line", "words"),
    [
        (hooks("\n\nunknown + 1"), 4, "ReferenceError: unknown is not defined"),
        (hooks(step="\nthrow new Error('mine')"), 4, "Error: mine"),
        (hooks(end="throw 'text'"), 4, "text"),
        (hooks(end="throw 'x'.repeat(1e6)"), 4, "xxx"),
        (hooks("return"), 2, 'setupSimulation returned undefined; end it with "return true;"'),
        (hooks(step="return false"), 3, "afterSimulationStep returned false"),
        (hooks(end="return 0"), 4, "endSimulation returned 0"),
        (hooks(fitness="0 / 0"), 5, "getFitness returned NaN; return a finite number"),
        (hooks(fitness="-1 / 0"), 5, "getFitness returned -Infinity"),
        (hooks(fitness="undefined"), 5, "getFitness returned undefined"),
        (hooks(fitness="null"), 5, "getFitness returned null"),
        (hooks(fitness="'good'"), 5, 'getFitness returned "good"'),
        (hooks(fitness="this.getRobot()"), 5, "exist only during their trial"),
        (hooks("s ??= this.getRobot().getSensors()[0]; s.read()") + ";var s", 2, "their trial"),
        (hooks(f"light = {LIGHT}", fitness="light.setIntensity(2)"), 5, "their trial"),
        (hooks("this.getSwarm().getSize()"), 2, "getSwarm exists only in a fork of RoboGen"),
        (hooks("this.getRobot().getMotor(0)"), 2, "no method getMotor; did you mean 'getMotors'?"),
        (hooks("console.warn(1)"), 2, "no method warn; use one of log"),
        (hooks("this.unset; Math.nothing()"), 2, "TypeError: not a function"),
        (hooks("this.vectorDistance({x: 1}, {x: 1, y: 2})"), 2, "vectorDistance takes two"),
        (hooks(f"{LIGHT}.setPosition({{x: 1, y: 2, z: 3}})"), 2, "takes three finite numbers"),
        (hooks(step=f"{LIGHT}.setIntensity(NaN)"), 3, "takes a finite number, not NaN"),
        (hooks("(function f() { f() })()"), 2, "endless recursion"),
        (hooks("eval('['.repeat(1e6))"), 2, "nested too deeply"),
        (hooks("new ArrayBuffer(2e8)"), 2, "over 128 MB of memory"),
        (hooks("a = []; for (;;) a.push(new ArrayBuffer(1e6))"), 2, "over 128 MB of memory"),
    ],
)
def test_a_fault_is_reported_with_its_line(script, line, words):
    message = error_of(script)
    assert message.startswith(f"task.js, line {line}: ")
    assert words in message
    assert len(message) < 400


def test_many_small_objects_reach_the_memory_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMORY", 4 * 2**20)
    assert "over 4 MB of memory" in error_of(hooks("a = null; for (;;) a = { a: a }"))


@pytest.mark.usefixtures("little_time")
@pytest.mark.parametrize(
    "statement",
    [
        "for (;;) {}",
        "for (;;) try { for (;;) {} } catch (error) {} finally { continue }",
        "/(a+)+$/.test('a'.repeat(60) + 'b')",
        # QuickJS itself cannot end these.
        "Array.prototype.reverse.call({ length: 2 ** 53 - 1 })",
        "for (;;) new Promise(function () { for (;;) {} })",
        "throw { toString: function () { for (;;) {} } }",
    ],
)
def test_a_script_that_never_ends_is_stopped(statement):
    assert error_of(hooks(step=statement)).startswith("task.js, line 3: the script ran out of time")
    assert score(hooks(fitness="1")).fitness == 1


@pytest.mark.usefixtures("little_time")
def test_time_is_not_renewed_by_running_in_lock_step():
    slow = f"{LIGHT}.setIntensity(Math.random()); for (var i = 0; i < 2e5; i++) Math.sqrt(i)"
    with pytest.raises(EvobotError, match="out of time"):
        score(hooks(step=slow), WORLD.model_copy(update={"duration": 2.0}))


def test_other_threads_do_not_use_up_a_scripts_time(monkeypatch):
    asked = threading.Event()
    script = hooks("for (var i = 0; i < 1e6; i++) {}", fitness="1")
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.3)

    def burn():
        while not asked.is_set():
            hashlib.pbkdf2_hmac("sha256", b"", b"", 20_000)  # Without the GIL.

    threads = [threading.Thread(target=burn) for _ in range(16)]
    score(script)
    try:
        for thread in threads:
            thread.start()
        assert score(script).fitness == 1
    finally:
        asked.set()
        for thread in threads:
            thread.join()


def test_a_worker_that_died_while_idle_is_replaced():
    with borrowed_interpreter() as interpreter:
        interpreter.process.kill()
        interpreter.process.wait()
    assert score(hooks(fitness="2")).fitness == 2


def test_a_worker_that_dies_at_work_is_reported():
    with borrowed_interpreter() as interpreter:
        script = limits.Script(File("task.js", hooks().encode()), interpreter)
        script.load(seed=0)
        interpreter.process.kill()
        with pytest.raises(EvobotError, match="line 5: the process that ran the script ended"):
            script.fitness()


def test_there_is_no_way_out_of_the_engine():
    names = "require std os fetch XMLHttpRequest setTimeout performance Atomics call report"
    assert score(hooks(fitness=f"{names.split()}.filter(n => n in globalThis).length")).fitness == 0


def test_printing_is_bounded_and_survives_an_error(capsys):
    error_of(hooks("for (i = 0; i < 1000; i++) print('x'.repeat(1000)); throw 1"))
    text = capsys.readouterr().err
    assert text.endswith("[the rest is not shown]\n")
    assert limits.MAX_PRINTED <= len(text) < limits.MAX_PRINTED + 50


def test_half_a_character_can_be_printed(capsys):
    score(hooks(r"print('\ud83d!')"))
    assert capsys.readouterr().err == "?!\n"


def test_a_hook_that_only_a_fork_calls_gets_a_warning():
    with pytest.warns(EvobotWarning, match="line 2: only a fork of RoboGen calls complexityCost"):
        score("{ getFitness: function () { return 1 },\n complexityCost: function () {} }")


CHASING = (examples()["chase"] / "chasing.js").read_text()


@settings(max_examples=20)
@given(st.integers(0, len(CHASING)), st.integers(0, 12), st.text(max_size=3))
def test_a_damaged_script_gives_a_score_or_names_its_file(at, cut, put):
    try:
        is_sound = math.isfinite(score(CHASING[:at] + put + CHASING[at + cut :], WORLD).fitness)
    except EvobotError as error:
        is_sound = error.place.startswith("task.js")
    assert is_sound
