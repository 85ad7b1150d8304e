"""The page: a drawing, a time slider, and a box to ask in."""

import threading
import time
from html import escape
from typing import Any

import viser

from his_gpt_core.situation.situation import Situation
from his_gpt_core.viewer.drawing import Drawing
from his_gpt_core.viewer.sources import Source
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.scene import Scene
from his_gpt_core.world.skeleton import BODY_PARTS

_FRAME_S = 0.1
_SLIDER_STEP_S = 0.1
_MEASURED_S = 5.0  # The stretch of motion that a person's situation is measured from.
_GONE_AFTER_S = 2.0  # Someone with no pose for this long is not drawn.
_LIVE_HISTORY_S = 60.0  # How far back the slider goes, on a live source.
_MAX_ECHOED_CHARACTERS = 500
_GOALS_LISTED = 3
_SMALL_PRINT = "opacity:0.6;font-size:0.75em"
_LEGEND = "Red: contact. Purple: forecast. Yellow and green: the answer's objects and route."


class Page:
    """All text reaches the browser escaped, since questions and names are the users' own."""

    def __init__(self, source: Source, host: str = "127.0.0.1", port: int = 8080) -> None:
        self._source = source
        self.server = viser.ViserServer(host, port, label="his_gpt_ros", verbose=False)
        self.url = f"http://{host}:{self.server.get_port()}"
        self._drawing = Drawing(self.server)
        self._drawing.show_scene(source.scene)
        self._draw_lock = threading.Lock()
        self._ask_lock = threading.Lock()
        self._drawn: tuple[Scene | None, float] | None = None
        self._time_s = 0.0

        gui = self.server.gui
        gui.configure_theme(control_width="large", show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        first_s, last_s = (-_LIVE_HISTORY_S, 0.0) if source.is_live else self._span_s()
        end_s = max(last_s, first_s + _SLIDER_STEP_S)
        self._slider: Any = gui.add_slider(
            "Time (s)", first_s, end_s, _SLIDER_STEP_S, last_s, marks=()
        )
        self._playing: Any = gui.add_checkbox("Play", False, visible=not source.is_live)
        self._first_s = first_s
        self._now = gui.add_html(_paragraphs("Waiting for a room and a person."))
        with gui.add_form(None) as form:
            self._question = gui.add_text("Question", "")
            gui.add_button("Ask").on_click(lambda _: form.submit())
        form.on_submit(lambda _: self.ask(self._question.value))
        self._answer = gui.add_html("")
        gui.add_html(_paragraphs(_LEGEND, style=_SMALL_PRINT))

    def run(self, stop: threading.Event | None = None) -> None:
        """Keep the page up to date until `stop` is set, or Ctrl-C."""
        if stop is None:
            stop = threading.Event()
        last_s = time.monotonic()
        try:
            while not stop.wait(_FRAME_S):
                now_s = time.monotonic()
                elapsed_s = now_s - last_s
                last_s = now_s
                if self._playing.value:
                    next_s = round(self._slider.value + elapsed_s, 1)
                    self._slider.value = next_s if next_s <= self._slider.max else self._first_s
                if self.server.get_clients():
                    self._redraw()
        finally:
            self.server.stop()

    def ask(self, question: str) -> None:
        """Pause, ask at the slider's time, and show the answer or the refusal."""
        with self._ask_lock:
            self._playing.value = False
            self._redraw()
            heading = _paragraphs(question[:_MAX_ECHOED_CHARACTERS], style="font-weight:600")
            self._answer.content = heading + _paragraphs("…")
            try:
                answer = self._source.ask(question, self._time_s)
            except HisError as error:
                answer = Answer(str(error), source=f"error {error.code.value}")
            steps = [f"{number}. {step.text}" for number, step in enumerate(answer.plan, 1)]
            source = _paragraphs(answer.source, style=_SMALL_PRINT)
            self._answer.content = heading + _paragraphs(answer.text, *steps) + source
            with self._draw_lock:
                self._drawing.show_answer(answer)

    def _span_s(self) -> tuple[float, float]:
        """The times of the first and the last pose of anyone."""
        motions = self._source.motions().values()
        first_s = min((motion.start_s for motion in motions), default=0.0)
        last_s = max((motion.end_s for motion in motions), default=0.0)
        return first_s, last_s

    def _redraw(self) -> None:
        with self._draw_lock, self.server.atomic():
            scene = self._source.scene
            first_s, last_s = self._span_s()
            slider_zero_s = last_s if self._source.is_live else 0.0
            time_s = max(self._slider.value + slider_zero_s, first_s)
            self._time_s = time_s
            if scene is None or self._drawn == (scene, time_s):
                return
            self._drawn = scene, time_s
            situations = self._situations(scene, time_s)
            self._drawing.show_scene(scene)
            self._drawing.show_people(situations)
            lines = []
            for person_id, situation in situations.items():
                lines += _summary(person_id, situation)
            self._now.content = _paragraphs(*lines) if lines else _paragraphs("Nobody is in view.")

    def _situations(self, scene: Scene, time_s: float) -> dict[str, Situation]:
        """Of everyone who is in view at that time, by person id."""
        situations = {}
        for person_id, motion in self._source.motions().items():
            is_recent = (motion.times <= time_s) & (motion.times > time_s - _GONE_AFTER_S)
            if is_recent.any():
                recent = motion.between(time_s - _MEASURED_S, time_s)
                situations[person_id] = Situation(scene, recent, recogniser=None)
        return situations


def _summary(person_id: str, situation: Situation) -> list[str]:
    """Lines on a person's posture, their contacts, and where they are heading."""
    lines = [f"{person_id or 'Posture'}: {situation.posture.activity}"]
    for object_id, joints in situation.contacts.items():
        item = situation.scene.by_id[object_id]
        parts = dict.fromkeys(BODY_PARTS[joint] for joint in joints)
        lines.append(f"On the {item.name or item.label}: {', '.join(parts)}")
    if situation.posture.activity == "walk" and situation.forecast.goals:
        goals = situation.forecast.goals[:_GOALS_LISTED]
        chances = ", ".join(f"{goal.item.label} {goal.probability:.0%}" for goal in goals)
        lines.append(f"Heading for: {chances}")
    return lines


def _paragraphs(*texts: str, style: str = "") -> str:
    return "".join(
        f'<p style="margin:0.4em 0.8em;font-size:0.9em;{style}">{escape(text)}</p>'
        for text in texts
    )
