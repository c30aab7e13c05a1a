"""The off-line algorithms, by their names in `evolution.algorithm`."""

from collections.abc import Callable
from typing import Any

from evobot.algorithms.offline.algorithm import Algorithm
from evobot.algorithms.offline.cma_es import CmaEs, CmaEsSettings
from evobot.algorithms.offline.evolution_strategy import (
    EvolutionStrategy,
    EvolutionStrategySettings,
)
from evobot.algorithms.offline.hyperneat import HyperNeat, HyperNeatSettings
from evobot.algorithms.offline.map_elites import MapElites, MapElitesSettings
from evobot.algorithms.offline.nsga2 import Nsga2, Nsga2Settings
from evobot.algorithms.offline.optimiser import Optimiser, OptimiserAdapter, OptimiserSettings
from evobot.algorithms.offline.settings import OfflineEvolution
from evobot.encodings.encoding import ConfiguredEncoding
from evobot.plugins import names_plugin
from evobot.variants import Variants

USERS_OWN = "the path of a .py file"

ALGORITHMS: dict[str, tuple[type[OfflineEvolution], Callable[..., Algorithm[Any]]]] = {
    "es": (EvolutionStrategySettings, EvolutionStrategy),
    "cma-es": (CmaEsSettings, CmaEs),
    "hyperneat": (HyperNeatSettings, HyperNeat),
    "map-elites": (MapElitesSettings, MapElites),
    "nsga2": (Nsga2Settings, Nsga2),
    USERS_OWN: (OptimiserSettings, OptimiserAdapter),
}
"""Each one's settings and class. The first is the default."""

OFFLINE_SETTINGS = Variants(
    "evolution.algorithm",
    {name: settings for name, (settings, _) in ALGORITHMS.items()},
    form_of=lambda value: USERS_OWN if names_plugin(value, Optimiser) else value,
    drops_defaults=True,
)
"""The forms of an off-line `[evolution]` table. Older runs hold every algorithm's defaults."""


def make_algorithm(
    settings: OfflineEvolution, encoding: ConfiguredEncoding[Any], seed: int
) -> Algorithm[Any]:
    """The algorithm that the settings name, before its first generation."""
    return dict(ALGORITHMS.values())[type(settings)](settings, encoding, seed)
