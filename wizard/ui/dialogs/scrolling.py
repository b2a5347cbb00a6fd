"""A dialog whose answer may be long, and which stays until its work has stopped."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFrame, QScrollArea, QVBoxLayout, QWidget

from wizard.events import Downloading, Event, Job, StepStarted
from wizard.i18n import _
from wizard.problems import Problem
from wizard.ui.accessibility import announce, controls_in, set_tab_order
from wizard.ui.background import Background
from wizard.ui.state import State
from wizard.ui.widgets import Action, ButtonRow, Notice, clear, label, progress_bar
from wizard.units import download_text

T = TypeVar("T")


class ScrollingDialog(QDialog):
    def __init__(self, parent: QWidget, state: State, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(760, min(parent.window().height(), 600))
        self.state, self._closing = state, False
        self.background = Background(self, state.log)
        self.background.idle.connect(self._close_if_asked)

        content, self._scroll, column = QWidget(), QScrollArea(widgetResizable=True), QVBoxLayout(self)
        self.form, self._answer, self._footer = QVBoxLayout(), QVBoxLayout(content), QVBoxLayout()
        self._answer.setContentsMargins(0, 0, 0, 0)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setAccessibleName(title)
        self._scroll.setWidget(content)
        column.addLayout(self.form)
        column.addWidget(self._scroll, 1)
        column.addLayout(self._footer)

    def show_answer(
        self,
        widgets: Sequence[QWidget],
        actions: Sequence[Action] = (),
        below: Sequence[QWidget] = (),
        fills: QWidget | None = None,
    ) -> ButtonRow:
        """The first action is the main one. `below` stays in view."""
        clear(self._answer)
        clear(self._footer)
        for widget in widgets:
            self._answer.addWidget(widget, int(widget is fills))
        self._answer.addStretch(0 if fills else 1)
        for widget in below:
            self._footer.addWidget(widget)
        self._footer.addLayout(row := ButtonRow([*actions, (_("Close"), self.reject)]))
        row.buttons[0].setProperty("primary", bool(actions))
        for button in row.buttons:
            button.setAutoDefault(False)
        self._scroll.verticalScrollBar().setValue(0)
        set_tab_order(list(controls_in(self.layout())))
        return row

    def run(
        self,
        text: str,
        work: Callable[[Job], T],
        on_done: Callable[[T], None],
        on_problem: Callable[[Problem], None] | None = None,
    ) -> None:
        step, bar, amount = label(text, "strong"), progress_bar(), label(role="muted")

        def on_event(event: Event) -> None:
            if isinstance(event, StepStarted):
                step.setText(event.description)
                announce(self, event.description)
            elif isinstance(event, Downloading):
                amount.setText(download_text(event.done, event.total, event.bytes_per_second))

        bar.setRange(0, 0)
        self.show_answer([step, bar, amount])
        self.background.start(work, on_done, on_problem or self.show_problem, on_event)

    def show_problem(self, problem: Problem, actions: Sequence[Action] = ()) -> None:
        self.show_answer([Notice("failed", problem.message, problem.fix)], actions)
        announce(self, str(problem))

    def reject(self) -> None:
        self._closing = True
        self.background.abandon()
        self._close_if_asked()

    def _close_if_asked(self) -> None:
        if self._closing and not self.background.busy:
            super().reject()
