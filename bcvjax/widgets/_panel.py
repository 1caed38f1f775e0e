"""What the widgets share: controls above a picture and a caption, and errors shown in place."""

import html
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets
from matplotlib.figure import Figure

from bcvjax.errors import InputError
from bcvjax.plot._style import RED, png

_LABEL = {"description_width": "85px"}


class Panel(ipywidgets.VBox):
    """A subclass makes its controls, and defines `draw`, which must compile nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.picture = ipywidgets.Image(format="png", layout={"max_width": "100%"})
        self.caption = ipywidgets.HTML()
        self.message = ipywidgets.HTML()
        self.progress = ipywidgets.FloatProgress(max=1, layout={"display": "none"})
        self._is_paused = False
        self.add_class(f"bcvjax-{type(self).__name__}")

    def draw(self) -> None:
        raise NotImplementedError

    def show(self, figure: Figure, caption: str) -> None:
        """`caption` is HTML, so users' text in it goes through `text`."""
        self.picture.value = png(figure)
        self.picture.layout.display = None
        self.caption.value = f'<div style="line-height:1.5;max-width:900px">{caption}</div>'

    def arrange(self, *rows: Iterable[Any], below: Iterable[Any] = ()) -> None:
        # In a column that stretches its children, an image would lose its proportions.
        picture = ipywidgets.Box([self.picture], layout={"align_items": "flex-start"})
        self.children = [
            *map(row, rows),
            self.progress,
            self.message,
            picture,
            self.caption,
            *below,
        ]

    def watch(self, controls: Iterable[Any], action: Callable[[], None] | None = None) -> None:
        """Run `action`, or redraw, when a control changes."""

        def respond(_: Any) -> None:
            if not self._is_paused:
                with self._reporting():
                    (action or self.draw)()

        for control in controls:
            control.observe(respond, "value")

    def button(self, label: str, work: Callable[[], None]) -> ipywidgets.Button:
        """A button for long work, which may move `progress` and call `say`."""
        button = ipywidgets.Button(description=label, button_style="primary")

        def respond(_: Any) -> None:
            button.disabled, self.progress.value, self.progress.layout.display = True, 0, None
            try:
                with self._reporting():
                    work()
            finally:
                button.disabled, self.progress.layout.display = False, "none"

        button.on_click(respond)
        return button

    def say(self, words: str) -> None:
        self.message.value = text(words) if words else ""

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Change controls without a redraw for each."""
        was_paused, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = was_paused

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        # Jupyter sends a callback's exception to a log that nobody has open.
        self.say("")
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:
            words = str(error) if isinstance(error, InputError) else repr(error)
            style = f"border-left:4px solid {RED};padding-left:8px"
            self.message.value = f'<div role="alert" style="{style}">{text(words)}</div>'

    def _repr_png_(self) -> bytes | None:
        """What a viewer without a kernel shows."""
        return bytes(self.picture.value) or None

    def __repr__(self) -> str:
        return f"{type(self).__name__}: run this cell in Jupyter to use it"


def text(words: Any) -> str:
    """HTML that shows a user's words as they are, with no markup and no mathematics."""
    look = "white-space:pre-wrap;line-height:1.5;max-width:900px"
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="{look}">{html.escape(str(words))}</div>'
    )


def row(controls: Iterable[Any]) -> ipywidgets.HBox:
    return ipywidgets.HBox(list(controls), layout={"flex_flow": "row wrap"})


def control(kind: Any, label: str, width: int = 300, **traits: Any) -> Any:
    """A labelled control. A slider reports when it is let go, so redraws cannot queue up."""
    if "continuous_update" in kind.class_trait_names():
        traits["continuous_update"] = False
    return kind(description=label, style=_LABEL, layout={"width": f"{width}px"}, **traits)


def canvas(panels: int = 2, height: float = 3.9, **options: Any) -> tuple[Figure, Any]:
    """A row of axes outside pyplot. Fixed margins draw in half the time of a fitted layout."""
    figure = Figure((9.4, height), dpi=100)
    margins = {"left": 0.08, "right": 0.91, "bottom": 0.8 / height, "top": 1 - 0.35 / height}
    return figure, figure.subplots(1, panels, gridspec_kw=margins | {"wspace": 0.4} | options)
