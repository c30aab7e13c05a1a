import numba
import pytest

from evobot.cli import progress


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")


def new_function():
    return numba.njit(lambda: 1)


def test_a_log_is_told_of_compiling_but_not_of_running_compiled_code(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_COMPILING_IS_TOLD", 0)
    function = new_function()
    for is_first in (True, False):
        with progress.progress_display():
            function()
        assert ("compiling" in capsys.readouterr().err) == is_first


@pytest.mark.usefixtures("terminal")
@pytest.mark.parametrize("display", [progress.progress_display, progress.compilation_display])
def test_a_terminal_sees_the_functions_counted(display, capsys):
    with display():
        new_function()()
        new_function()()
    assert "function 2" in capsys.readouterr().err


def test_a_quick_command_adds_nothing_to_a_log(capsys):
    with progress.compilation_display():
        new_function()()
    assert capsys.readouterr() == ("", "")
