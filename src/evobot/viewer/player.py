"""The viewer's loop: keeping time, obeying the controls, and following a run in progress."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import viser

from evobot.drawing.replay import Replay
from evobot.errors import EvobotError
from evobot.executors.servers.addresses import ServerAddress
from evobot.viewer.controls import Action, Controls, PlayerOptions
from evobot.viewer.playlist import Playlist, ProgressCurve, Selection
from evobot.viewer.server import listening
from evobot.viewer.stage import Stage, aim, light_up
from evobot.viewer.widgets import resend, set_value

_TICK = 1 / 50
_SECONDS_BETWEEN_POLLS = 1.0
_WAIT_AFTER_FAILURE = 5
"""A multiple of the time that the failure took, so that trying again leaves the viewer usable."""
_REST_AT_THE_END = 0.7
_NOTHING_YET = ("Nothing to show yet",)

Announce = Callable[[ServerAddress], None]
"""Is told where the viewer is, once a browser can connect."""


class Player:
    """Shows a playlist to every browser that connects. They all share one set of controls."""

    def __init__(
        self, server: viser.ViserServer, playlist: Playlist, options: PlayerOptions
    ) -> None:
        self._server, self._playlist, self._options = server, playlist, options
        self._controls = Controls(server.gui, options)
        self._paused, self._time, self._is_over = options.paused, 0.0, False
        self._latest, self._wanted, self._loaded = 0, options.selection, Selection()
        self._curve: ProgressCurve | None = None
        self._next_poll = -math.inf
        self._shown: tuple[Replay, Stage] | None = None
        light_up(server.scene)
        self._keep_up_to_date()

    def run(self) -> None:
        """Until it is stopped, or has gone unwatched for too long."""
        before = time.monotonic()
        deadline = before + self._options.connect_timeout
        while not self._is_over and before < deadline:
            time.sleep(max(before + _TICK - time.monotonic(), 0.001))
            now = time.monotonic()
            self.tick(now - before)
            if self._server.get_clients():
                deadline = time.monotonic() + self._options.idle_timeout
            before = now

    def stop(self) -> None:
        self._is_over = True

    def clear(self) -> None:
        """Take the replay away. The next tick starts afresh with the playlist's highlight."""
        if self._shown:
            self._shown[1].remove()
        self._shown, self._paused, self._next_poll = None, False, -math.inf
        self._latest, self._curve = 0, None
        self._wanted = self._loaded = Selection()
        self._controls.say(["Simulating…", "The very first time, this can take a minute."])

    def tick(self, seconds: float) -> None:
        """One turn of `run`, for a caller that has a loop of its own."""
        began = time.monotonic()
        try:
            for action, value in self._controls.actions():
                self._obey(action, value)
            self._keep_up_to_date()
        except EvobotError as error:  # One bad replay should not end the viewing of others.
            self._controls.say(["This cannot be shown", str(error)])
            now = time.monotonic()
            self._next_poll = now + max(_SECONDS_BETWEEN_POLLS, _WAIT_AFTER_FAILURE * (now - began))
        # With no browser there, the replay waits at its start.
        if self._shown and self._server.get_clients():
            self._advance(self._shown[0], seconds)
            self._draw(*self._shown)

    def _obey(self, action: Action, value: Any) -> None:
        controls = self._controls
        match action:
            case Action.PLAY_OR_PAUSE:
                self._paused = not self._paused
            case Action.SEEK:
                self._time, self._paused = value, True
                with self._server.atomic():
                    set_value(controls.time, value)
                    resend(controls.time)
            case Action.CHOOSE_RUN if self._playlist.study:
                self._playlist, was_paused = self._playlist.study.playlist(value), self._paused
                self.clear()
                self._paused = was_paused
            case Action.CHOOSE_NUMBER if self._latest:
                self._choose(Selection(min(max(int(value), 1), self._latest)))
            case Action.CHOOSE_INDIVIDUAL:
                self._choose(Selection(self._wanted.number, controls.individual_called(value)))
            case Action.TOGGLE_SHAPES:
                set_value(controls.shapes, not controls.shapes.value)
            case Action.TOGGLE_MODELS:
                set_value(controls.models, not controls.models.value)
            case Action.QUIT:
                self.stop()

    def _choose(self, selection: Selection) -> None:
        """Show it, and stay with it unless it is the latest."""
        self._want(selection)
        set_value(self._controls.keep_up, selection == Selection(self._latest))

    def _want(self, selection: Selection) -> None:
        if selection != self._wanted:
            self._wanted, self._next_poll = selection, -math.inf

    def _keep_up_to_date(self) -> None:
        """Ask the playlist how far it has got, and load the replay that is wanted, when due."""
        if time.monotonic() < self._next_poll:
            return
        playlist, controls = self._playlist, self._controls
        if playlist.study:
            controls.offer_runs(playlist.study.names(), playlist.name)
        latest = playlist.latest()
        if has_grown := latest != self._latest:
            self._latest, self._curve = latest, playlist.progress()
        if latest and not self._loaded.number:
            self._choose(self._wanted if self._wanted.number else playlist.highlight())
        with self._server.atomic():  # A plot's data and its series must arrive together.
            controls.offer_numbers(playlist.counts, latest, self._wanted.number, self._curve)
        if has_grown or self._wanted != self._loaded:
            members = playlist.members(self._wanted.number)
            controls.offer_individuals(members, self._wanted.individual)
        if latest and self._wanted != self._loaded:
            self._load()
        controls.say(self._shown[0].caption if self._shown else _NOTHING_YET)
        self._next_poll = time.monotonic() + _SECONDS_BETWEEN_POLLS

    def _load(self) -> None:
        replay = self._playlist.replay(self._wanted)
        self._loaded, self._time = self._wanted, max(self._wanted.time or 0.0, replay.start)
        with self._server.atomic():
            if self._shown:
                self._shown[1].remove()
            else:
                self._controls.adapt_to(replay)
                aim(self._server.initial_camera, replay.view)
                for client in self._server.get_clients().values():
                    aim(client.camera, replay.view)
            self._shown = replay, Stage(self._server.scene, replay)
            self._controls.load(replay)
            self._draw(*self._shown)

    def _advance(self, replay: Replay, seconds: float) -> None:
        if self._paused:
            return
        speed = self._controls.speed
        self._time += min(seconds, 10 * _TICK) * speed  # Time spent loading is not played.
        if self._time > replay.end + _REST_AT_THE_END * speed:
            self._time = replay.start
            if self._controls.keep_up.value:
                self._want(Selection(self._latest))

    def _draw(self, replay: Replay, stage: Stage) -> None:
        """Viser sends only what has changed."""
        frame, controls = replay.frame_at(self._time), self._controls
        with self._server.atomic():
            stage.show(frame, controls.display)
            controls.traces.show(frame)
            controls.show_paused(self._paused)
            slider = controls.time
            set_value(slider, min(max(round(self._time, 2), slider.min), slider.max))


def watch(
    playlist: Playlist, address: ServerAddress, ready: Announce, options: PlayerOptions
) -> None:
    """Serve the viewer until a user quits it, or one of its timeouts passes."""
    with _viewer(playlist, address, ready, options) as player:
        player.run()


@contextlib.contextmanager
def watching(
    playlist: Playlist, address: ServerAddress, ready: Announce, paused: bool
) -> Iterator[None]:
    """Serve the viewer in the background, for as long as the block lasts."""
    with _viewer(playlist, address, ready, PlayerOptions(paused=paused, may_quit=False)) as player:
        thread = threading.Thread(target=player.run, daemon=True)
        thread.start()
        try:
            yield
        finally:
            player.stop()
            thread.join(timeout=1)  # It may be in the middle of a long trial.


@contextlib.contextmanager
def _viewer(
    playlist: Playlist, address: ServerAddress, ready: Announce, options: PlayerOptions
) -> Iterator[Player]:
    with listening(address) as server:
        player = Player(server, playlist, options)
        ready(ServerAddress(address.host, server.get_port()))
        yield player
