"""What all charts share: panels, legends beside the data, notes beneath it, and saving.

The axes have fixed sizes in inches, and the picture grows around them to hold every label.
"""

from __future__ import annotations

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from gemmlab import colours
from gemmlab.results import Row, Setting, distinct, grouped
from gemmlab.runs import Series, by_setting, series_of, star_for

WIDTH, HEIGHT, GAP, LEGEND_LINE = 6.4, 3.6, 1.1, 0.2  # inches
DASHES: list[Any] = ["-", (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (7, 2)), (0, (3, 1, 1, 1, 1, 1))]
PEAK: dict[str, Any] = {"color": "#444444", "linewidth": 1, "linestyle": (0, (8, 3)), "zorder": 1.5}

matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a name with a $ stays text
        "svg.fonttype": "none",
        "svg.hashsalt": "gemmlab",
        "pdf.fonttype": 42,
        "font.size": 9.5,
        "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
        "axes.titlesize": 10.5,
        "axes.titlelocation": "left",
        "axes.titley": 1.02,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.grid": True,
        "grid.color": "#E6E6E6",
    }
)


@dataclass(frozen=True)
class Choices:
    log: bool = False  # a logarithmic axis of speed
    parameters: tuple[str, ...] = ()  # the heat map's axes


def clipped(text: str, most: int = 60) -> str:
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def size_text(size: float) -> str:
    """As --sizes takes it: 1K is 1024, and 1M is 1048576."""
    for unit, letter in ((1 << 20, "M"), (1 << 10, "K")):
        if size >= unit and size % (unit // 2) == 0:
            return f"{size / unit:g}{letter}"
    return f"{size:.10g}"


def panels_of(rows: Sequence[Row]) -> dict[Setting, list[Row]]:
    """A panel for each setting, but of many thread counts only the least and the greatest."""
    settings = by_setting(rows)
    families = grouped(settings, lambda setting: (setting.gpu, setting.precision)).values()
    return {setting: settings[setting] for family in families for setting in (family[0], family[-1])}


def stack(heights: Sequence[float], gap: float = GAP) -> tuple[Figure, list[Axes]]:
    """Panels, one under another."""
    total = sum(heights) + gap * (len(heights) - 1)
    figure, top, panels = Figure(figsize=(WIDTH, total)), total, []
    for height in heights:
        panels.append(figure.add_axes((0, (top - height) / total, 1, height / total)))
        top -= height + gap
    return figure, panels


def stack_with_legends(panels: Sequence[Sequence[Row]], more_entries: int = 2) -> tuple[Figure, list[Axes]]:
    return stack([max(HEIGHT, LEGEND_LINE * (len(series_of(rows)) + more_entries)) for rows in panels])


def log_ticks(axis: Axis, span: float) -> None:
    """Plain numbers on a logarithmic axis whose ends are `span` times apart."""
    axis.set_major_locator(LogLocator(subs=(1,) if span > 300 else (1, 2, 5) if span > 6 else range(1, 10)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
    axis.set_minor_formatter(NullFormatter())


def scale_speeds(axes: Axes, log: bool) -> None:
    """Call it once the data are drawn."""
    if log and axes.dataLim.ymax > 0:
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        log_ticks(axes.yaxis, high / low)
    else:
        axes.set_ylim(0, max(axes.dataLim.ymax, 0) * 1.06 or 1)


class Legend:
    """Gives each series its look, and lists it beside the axes."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.markers = colours.markers_for(row.kernel for row in rows)
        self.origins = list(dict.fromkeys(row.run for row in rows))
        self.entries: dict[str, Artist] = {}
        kernels = distinct((row.kernel, row.setting.gpu) for row in rows)
        self.of_colour = grouped(kernels, lambda kernel: (colours.colour_of(kernel[0]), kernel[1]))

    def style(self, series: Series) -> dict[str, Any]:
        row = series.first
        run = self.origins.index(row.run)
        colour = colours.colour_of(row.kernel)
        # Dashes tell runs apart; within a lone run, peers from kernels, and two kernels of one colour.
        twin = self.of_colour[colour, row.setting.gpu].index((row.kernel, row.setting.gpu))
        dashes = DASHES[(run if len(self.origins) > 1 else twin) % len(DASHES)]
        return {
            "color": colour,
            "marker": self.markers[row.kernel],
            "markersize": 7 if self.markers[row.kernel] == "*" else 5,
            "markerfacecolor": "white" if run % 2 else colour,
            "linewidth": 1.1 if row.peer else 1.7,
            "linestyle": (0, (4, 2)) if row.peer and len(self.origins) == 1 else dashes,
            "zorder": 2 if row.peer else 3,
        }

    def add(self, label: str, handle: Artist) -> None:
        self.entries.setdefault(label, handle)

    def add_verdict(self, series: Series) -> None:
        marker = "x" if series.first.failed else ""
        self.add(f"{series.label}: {series.verdict}", Line2D([], [], color=colours.FAILED, marker=marker, ls=""))

    def place(self, axes: Axes) -> None:
        """Empties the list, ready for the next panel."""
        # matplotlib would hide a label that starts with an underscore, so the texts are set afterwards.
        handles, blanks = list(self.entries.values()), [" "] * len(self.entries)
        if handles:
            box = axes.legend(
                handles, blanks, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, handlelength=3
            )
            for text, label, handle in zip(box.get_texts(), self.entries, handles):
                text.set_text(clipped(label, 72))
                if isinstance(handle, Line2D) and handle.get_marker() == "x":
                    text.set_color(colours.FAILED)
        self.entries = {}


def conditions(rows: Sequence[Row]) -> list[str]:
    """What a reader must know to judge the speeds."""
    notes = []
    for here in grouped(rows, lambda row: row.setting.gpu).values():
        machines = grouped(here, lambda row: row.machine)
        if len(distinct(machines)) > 1:
            notes.append("These runs are from DIFFERENT MACHINES.")
        for machine, own in machines.items():
            runs = ", ".join(distinct(row.run for row in own))
            peers = ", ".join(distinct(f"{row.kernel} {row.version}" for row in own if row.peer and row.version))
            notes.append(". ".join(distinct([f"{runs}{': ' * bool(runs)}{machine or 'Machine not recorded'}", peers])))
    if effective := distinct(row.kernel for row in rows if row.effective):
        notes.append(f"Effective rate (2mnk over time): {', '.join(effective)}")
    if star_for(rows):
        notes.append("* Slow: timed on fewer columns of B and C.")
    return notes


def add_notes(figure: Figure, notes: Sequence[str]) -> Figure:
    lines = [line for note in notes for line in textwrap.wrap(note, int(figure.get_figwidth() * 17), max_lines=4)]
    figure.text(0, -0.62 / figure.get_figheight(), "\n".join(lines), va="top", fontsize=8, color="#555555")
    return figure


def render(figure: Figure, format: str) -> bytes:
    """The same data give the same bytes, so that a chart under version control changes only with them."""
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    picture = io.BytesIO()
    figure.savefig(picture, format=format, dpi=150, bbox_inches="tight", pad_inches=0.2, metadata=undated)
    return picture.getvalue()
