"""When a run's task or physics changed, after which its older scores cannot be compared."""

import contextlib

from evobot.errors import EvobotError
from evobot.runs.store import Store, versions_for
from evobot.versions import PHYSICS

NEW_TASK, NEW_PHYSICS = "task changed", "physics changed"


class ScoringHistory:
    """Any kind of run has one. Amounts that were `spent` are of `evolution.evaluations`."""

    def __init__(self, store: Store) -> None:
        self.store, self._database = store, store.database

    def changed_at(self) -> int:
        """The evaluations that were made before the task or physics last changed; else 0."""
        changes = (one for one in self.store.events() if one.kind in (NEW_TASK, NEW_PHYSICS))
        return max((one.evaluations for one in changes), default=0)

    def note_unseen_change(self, evaluations: int) -> None:
        """For a task that scores otherwise, though nothing that the run keeps of it has changed."""
        if self.changed_at() != evaluations:
            self.store.add_event(NEW_TASK, "it now scores the same robots differently")

    def physics_change(self) -> str | None:
        """If today's physics is not that which last scored the run: from which, to which."""
        versions = self.store.versions()
        then = versions.get("physics")
        if then is None and "mujoco-core" in versions:  # Format 1 named only the library.
            then = f"the first release's model in MuJoCo {versions['mujoco-core']}"
        if then in (None, PHYSICS):
            return None
        with contextlib.suppress(EvobotError):  # What cannot be run cannot score differently.
            if (now := versions_for(self.store.draft().check()).get("physics")) not in (None, then):
                return f"from {then} to {now}"
        return None

    def note_physics_change(self, change: str) -> None:
        self.store.add_event(NEW_PHYSICS, change)
        self._database.set_fact("spent in old physics", self._spent())

    def spent_in_old_physics(self) -> int:
        """How much was spent under a physics other than today's."""
        if self.physics_change():
            return self._spent()
        return int(self._database.fact("spent in old physics") or 0)

    def note_other_task(self) -> None:
        self._database.set_fact("spent on another task", self._spent())

    def spent_on_other_task(self) -> int:
        """How much of an on-line run was lived under a task that scored otherwise."""
        return int(self._database.fact("spent on another task") or 0)

    def _spent(self) -> int:
        return self.store.spent().get("evaluations", 0)
