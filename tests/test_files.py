import pytest

from evobot import files
from evobot.errors import EvobotError
from evobot.files import File, number
from evobot.randomness import derived_seed, stream


@pytest.mark.parametrize("content", [b"a\nb", b"a\r\nb", b"a\rb", b"\xef\xbb\xbfa\r\nb"])
def test_line_ends_and_a_bom_make_no_difference(content):
    lines = list(File("f.txt", content).lines())
    assert [(line.text, line.place) for line in lines] == [
        ("a", "f.txt, line 1"),
        ("b", "f.txt, line 2"),
    ]


def test_a_latin_1_comment_does_no_harm():
    assert File("f", "x=1 # café".encode("latin-1")).text.startswith("x=1 # caf")


def test_utf_16_is_named_as_the_cause():
    with pytest.raises(EvobotError, match="UTF-16"):
        _ = File("f", "x=1".encode("utf-16")).text


def test_an_oversized_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    (tmp_path / "big").write_bytes(bytes(11))
    with pytest.raises(EvobotError, match="limit"):
        File.read(tmp_path / "big")


@pytest.mark.parametrize("word", ["nan", "inf", "1e999", "0,5", "", "two"])
def test_only_finite_numbers_are_numbers(word):
    with pytest.raises(EvobotError, match="the mass is"):
        number(word, "the mass")


def test_streams_depend_on_the_seed_and_on_their_purpose():
    draws = [
        stream(*name).random() for name in [(1, "a", 2), (1, "a", 3), (2, "a", 2), (1, "b", 2)]
    ]
    assert len(set(draws)) == 4
    assert stream(1, "a", 2).random() == draws[0]


def test_seeds_are_those_that_stored_runs_were_made_with():
    # `printf 1/noise/1 | b2sum -l 64`, shifted right by one bit.
    assert derived_seed(1, "noise", 1) == 0x1B1C1BDF57ECE8A5 >> 1
