"""MAP-Elites (Mouret and Clune, 2015): the fittest individual of each kind, bred at random."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from numpy.random import Generator
from pydantic import BeforeValidator, Field, model_validator

from evobot.algorithms.offline.algorithm import (
    Algorithm,
    Candidate,
    Individual,
    Niche,
    check_measured,
    ranked,
)
from evobot.algorithms.offline.settings import OfflineEvolution
from evobot.errors import quoted, suggestion
from evobot.robot.morphology import FORM_UNITS
from evobot.settings import SettingError, Settings

MAX_DESCRIPTORS = 16

_COUNTS = {"parts": 2.0, "motors": 1.0, "limbs": 1.0}
_CELL_SIZES = dict.fromkeys(FORM_UNITS, 0.1) | _COUNTS | {"width": 0.05}
"""The default for each measure of form. The scale of any other depends on the task."""

_HAIR = 1e-9
"""Keeps a value on a cell's lower edge in that cell, though 0.3 / 0.1 is just below 3."""


def _descriptors(names: object) -> object:
    listed = names if isinstance(names, list | tuple) else ()
    different = {name for name in listed if isinstance(name, str)}
    if not 1 <= len(different) == len(listed) <= MAX_DESCRIPTORS:
        wanted = f"list 1 to {MAX_DESCRIPTORS} different measures"
        raise ValueError(f'{quoted(names)} is not valid; {wanted}, such as ["motors", "limbs"]')
    return names


def _default_cell_size(given: dict[str, Any]) -> tuple[float, ...]:
    return tuple(_CELL_SIZES[name] for name in given.get("descriptors", ()) if name in _CELL_SIZES)


class Archive(Settings):
    """The grid of MAP-Elites. Along each descriptor, a cell begins at 0."""

    descriptors: Annotated[tuple[str, ...], BeforeValidator(_descriptors)] = ("motors", "limbs")
    cell_size: tuple[Annotated[float, Field(strict=True, ge=1e-9, le=1e9)], ...] = Field(
        default_factory=_default_cell_size
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "cell_size" not in self.model_fields_set:
            for name in (name for name in self.descriptors if name not in _CELL_SIZES):
                problem = f"{quoted(name)} is no measure of form ({suggestion(name, FORM_UNITS)})"
                raise SettingError("descriptors", f"{problem}; for any other, give cell_size")
        if len(self.cell_size) != len(self.descriptors):
            problem = f"there are {len(self.descriptors)} descriptors; give a size for each"
            raise SettingError("cell_size", problem)
        for name, size in zip(self.descriptors, self.cell_size, strict=True):
            if name in _COUNTS and size % 1:
                problem = f"{name} are counted, so a cell cannot span {size:g}"
                raise SettingError("cell_size", f"{problem}; use a whole number")
        return self


class MapElitesSettings(OfflineEvolution):
    algorithm: Literal["map-elites"] = "map-elites"
    archive: Archive = Archive()

    @property
    def measures(self) -> dict[str, str]:
        return dict.fromkeys(self.archive.descriptors, "evolution.archive.descriptors")

    @model_validator(mode="after")
    def _check_descriptors(self) -> Self:
        if self.mode == "brain" and (form := FORM_UNITS.keys() & set(self.archive.descriptors)):
            problem = f"{min(form)!r} is a measure of form, and no body evolves here"
            fix = 'use mode "full", or measures of behaviour such as "energy"'
            raise SettingError("archive.descriptors", f"{problem}; {fix}")
        return self


class MapElites(Algorithm[MapElitesSettings]):
    """Its population is the archive. Cells are made as they are reached, so it has no edges."""

    def offspring(self, rng: Generator) -> list[Candidate]:
        return self.bred(lambda _: self.population[rng.integers(len(self.population))], rng)

    def tell(self, evaluated: Sequence[Individual]) -> None:
        self.population = self.select_survivors([*self.population, *evaluated])

    def select_survivors(self, individuals: Sequence[Individual]) -> list[Individual]:
        check_measured(self.settings.measures, individuals)
        elites: dict[tuple[int, ...], Individual] = {}
        for one in ranked(individuals):
            if niche := self.niche(one):
                elites.setdefault(niche.cell, one)
        # Until one has a cell, there must still be parents.
        return list(elites.values()) or ranked(individuals)[: self.settings.mu]

    def niche(self, individual: Individual) -> Niche | None:
        archive = self.settings.archive
        values = {name: individual.measure(name) for name in archive.descriptors}
        scaled = [v / size for v, size in zip(values.values(), archive.cell_size, strict=True)]
        if not all(map(math.isfinite, scaled)):
            return None
        return Niche(tuple(math.floor(value + _HAIR) for value in scaled), values)
