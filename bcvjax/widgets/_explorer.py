"""From a file or a network to named groups."""

import ast
import base64
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ipywidgets
from matplotlib.figure import Figure

from bcvjax import plot
from bcvjax.errors import InputError
from bcvjax.inputs import as_network
from bcvjax.kernels.arrays import padded_groups
from bcvjax.network import Network, shortened
from bcvjax.options import K
from bcvjax.plot._matrices import MOST_NAMES
from bcvjax.plot._style import NAME_LENGTH, RED, plain
from bcvjax.results import Fit, Selection
from bcvjax.selection import select
from bcvjax.sides import SIDES, sides
from bcvjax.widgets._panel import Panel, control, row, text

SHOWN_MEMBERS = 60
LIVE_WORK = {"refined": 800_000, "paper": 8_000_000}
"""A slider refits at once while (edges + nodes) x K² is within this. Past it, a button does."""
_KEPT_FITS = 16


class Explorer(Panel):
    """Choose K for an uploaded file, a network or a path, or look into a finished result.

    `options` go to `select`. Afterwards `result` is the selection, and `fit` the fit on show.
    """

    def __init__(self, data: Any = None, **options: Any) -> None:
        super().__init__()
        self.network: Network | None = None
        self.result: Fit | None = None
        self.fit: Fit | None = None
        self._fits: dict[K, Fit] = {}
        self._upload: tuple[str, bytes] | None = None
        method, self._options = options.pop("method", "refined"), options

        self.upload = ipywidgets.FileUpload(description="Upload")
        self.path = control(ipywidgets.Text, "or a path", 340, placeholder="for files over 10 MB")
        self.reading = control(
            ipywidgets.Text, "read with", 380, placeholder='sheet=2, blank="zero"'
        )
        self.method = control(
            ipywidgets.Dropdown, "method", 220, options=["refined", "paper"], value=method
        )
        self.run = self.button("Run", self._run)
        self.k1, self.k2 = (control(ipywidgets.IntSlider, name, min=1) for name in ("K1", "K2"))
        self.refit = self.button("Fit this K", self._refit)
        self.side = control(ipywidgets.Dropdown, "members of", 220, options=SIDES)
        self.group = control(ipywidgets.Dropdown, "group", 240)
        self.export = self.button("Export labels", self._export)
        self.about, self.members, self.link = (ipywidgets.HTML() for _ in range(3))
        self._sliders = row([self.k1, self.k2, self.refit])
        self._details = ipywidgets.VBox(
            [row([self.side, self.group, self.export, self.link]), self.members]
        )
        self.arrange([self.upload, self.path, self.reading], [self.method, self.run], [self.about])
        self.children = [*self.children[:3], self._sliders, *self.children[3:], self._details]
        self.watch([self.upload], self._take_upload)
        self.watch([self.path, self.reading], self._read)
        self.watch([self.k1, self.k2])
        self.watch([self.side], self._list_groups)
        self.watch([self.group], self._list_members)

        if isinstance(data, Fit):
            self.method.value = data.method
            self._use(data.network)
            self._adopt(data)
        else:
            self._use(None if data is None else as_network(data))

    def _take_upload(self) -> None:
        if files := self.upload.value:
            # ipywidgets 7 gives a dict by name, and 8 a tuple.
            file = [*files.values()][0] if isinstance(files, dict) else files[0]
            self._upload = file.get("metadata", file)["name"], bytes(file["content"])
            with self.paused():
                self.path.value = ""
            self._read()

    def _read(self) -> None:
        if not self.path.value.strip() and self._upload is None:
            return
        # Cleared first, so that a file that fails never leaves another's result on show.
        self._use(None)
        options = _keywords(self.reading.value)
        if self.path.value.strip():
            self._use(as_network(self.path.value.strip(), **options))
        elif self._upload:
            with TemporaryDirectory() as folder:
                path = Path(folder) / Path(self._upload[0]).name
                path.write_bytes(self._upload[1])
                self._use(as_network(path, **options))

    def _use(self, network: Network | None) -> None:
        self.network, self.result, self.fit, self._fits = network, None, None, {}
        self.about.value = text(network or "Upload an edge list or a table, then press Run.")
        self.picture.value, self.caption.value = b"", ""
        for part in (self._sliders, self.picture, self._details):
            part.layout.display = "none"

    def _run(self) -> None:
        if self.network is None:
            raise InputError("There is no network yet. Upload a file, or type its path.")

        def report(count: int, best: K) -> None:
            # The search has no known length, so the bar only ever nears its end.
            self.progress.value = count / (count + 20)
            self.say(f"{count} candidates scored. The best so far is {best}.")

        self.say("Starting. The first run compiles for some seconds.")
        self._adopt(
            select(self.network, method=self.method.value, progress=report, **self._options)
        )
        self.say("")

    def _adopt(self, result: Fit) -> None:
        self.result, self._fits = result, {}
        n1, n2 = result.network.shape
        most = padded_groups(max(result.k) + 1)
        with self.paused():
            for slider, nodes, k in zip((self.k1, self.k2), (n1, n2), result.k, strict=True):
                slider.max = min(most, nodes)
                slider.value = k
        # Whatever a slider could compile is compiled now: the programs depend on the padded K.
        for width in sorted({padded_groups(k) for k in range(1, most + 1)}):
            if self._is_quick(width):
                a, b = min(width, n1), min(width, n2)
                self._fits |= {k: result.at(k) for k in ((a, b), (a, 1), (1, b))}
        self._sliders.layout.display = self._details.layout.display = None
        self.draw()

    def _is_quick(self, k: int) -> bool:
        assert self.result is not None
        network = self.result.network
        size = network.n_edges + network.n_missing + sum(network.shape)
        return size * padded_groups(k) ** 2 <= LIVE_WORK[self.result.method]

    def _refit(self) -> None:
        self.draw(at_any_cost=True)

    def draw(self, at_any_cost: bool = False) -> None:
        if self.result is None:
            return
        k = self.k1.value, self.k2.value
        is_ready = at_any_cost or k == self.result.k or k in self._fits or self._is_quick(max(k))
        self.refit.layout.display = "none" if is_ready else None
        if not is_ready:
            self.say(f'{k} takes a while on this network: press "Fit this K".')
            return
        self.fit = self._fits[k] = self._fits.pop(k) if k in self._fits else self.result.at(k)
        self._fits = dict([*self._fits.items()][-_KEPT_FITS:])
        self.show(_figure(self.result, self.fit), _verdict(self.result, k))
        self.link.value = ""
        self._list_groups()

    def _list_groups(self) -> None:
        assert self.fit is not None
        sizes, chosen = sides(self.fit, self.side.value)[0].groups.sizes, self.group.value or 0
        with self.paused():
            self.group.options = [(f"{g} (size {size:,})", g) for g, size in enumerate(sizes)]
            self.group.value = min(chosen, len(sizes) - 1)
        self._list_members()

    def _list_members(self) -> None:
        assert self.fit is not None
        table = self.fit.label_table(self.side.value)
        members = table[table["label"] == self.group.value]
        names = ", ".join(map(shortened, members.nlargest(SHOWN_MEMBERS, "weight").index))
        rest = len(members) - SHOWN_MEMBERS
        more = f", and {rest:,} more" if rest > 0 else ""
        self.members.value = text(f"Most connected first: {names}{more}")

    def _export(self) -> None:
        assert self.fit is not None
        content = base64.b64encode(str(self.fit.to_csv()).encode()).decode()
        name = "labels-{}x{}.csv".format(*self.fit.k)
        self.link.value = (
            f'&ensp;<a download="{name}" href="data:text/csv;charset=utf-8;base64,{content}" '
            f'style="text-decoration:underline">Download {name}</a>'
        )


def _keywords(line: str) -> dict[str, Any]:
    """The options in `a=1, b="two"`. Only literals are read, so nothing typed is run."""
    try:
        call = ast.parse(f"read({line})", mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
            return {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
    except (SyntaxError, TypeError, ValueError):
        pass
    raise InputError(f'Cannot read the options "{line}". Write them as: sheet=2, blank="zero"')


def _figure(result: Fit, fit: Fit) -> Figure:
    figure = Figure((9.4, 4.7), dpi=100)
    # Room for the names, where they are few enough to be drawn.
    rows, columns = (
        max(len(plain(name, NAME_LENGTH)) for name in names) if len(names) <= MOST_NAMES else 2
        for names in (fit.row_names, fit.column_names)
    )
    left, bottom = 0.045 + 0.0072 * rows, 0.085 + 0.0138 * columns
    plot.matrix(fit, ax=figure.add_axes((left, bottom, 0.5 - left, 0.94 - bottom)))
    ax = figure.add_axes((0.675, 0.17, 0.235, 0.77))
    if not isinstance(result, Selection):
        plot.blocks(fit, ax=ax)
        return figure
    plot.loss_surface(result, ax=ax)
    ax.scatter(*fit.k[::-1], s=330, marker="s", facecolors="none", edgecolors=RED, lw=2, zorder=5)
    ax.set_title("The square is the K on show", fontsize=9)
    return figure


def _verdict(result: Fit, k: K) -> str:
    if not isinstance(result, Selection):
        return f"Showing <b>K = {k}</b>."
    if k == result.k:
        found = "the choice" if result.has_structure else "the choice: no groups were found"
        return f"Showing <b>K = {k}</b>, {found}."
    scored = set(zip(result.losses.k1, result.losses.k2, strict=True))
    standing = "fits worse" if k in scored else "was not scored"
    standing = "is plausible too" if k in result.plausible else standing
    return f"Showing <b>K = {k}</b>, which {standing}. The choice is {result.k}."
