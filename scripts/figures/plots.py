"""The plots, as SVG that is the same for the same results."""

import io
import math
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter

from cases import Case, judged, kind_of, median_model_error, rows_of
from families import FAMILIES, SEPARATE_MARK
from markup import percent, printable, times
from results import Device
from summary import KINDS, Headline, Line, headlines
from svg import compact

Axes = Any

STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "quintet",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}
COLOURS = dict(zip(KINDS, ("#0072b2", "#009e73", "#d55e00"), strict=True))
GREY = "#666666"
PANELS = ("spmv", "sptrsv", "spgemm", "spmspv", "bfs", "conv")
PANELS_ACROSS = 3


def plain(words: str) -> str:
    """Matplotlib reads what is between dollar signs as a formula."""
    return printable(words).replace("$", r"\$")


def groups(device: Device, value: Callable[[Case], float | None]) -> dict[str, list[Case]]:
    """The cases that have that value, by operation."""
    found: dict[str, list[Case]] = {}
    for family in FAMILIES:
        for case in judged(rows_of(device, family)):
            if value(case) is not None:
                found.setdefault(case.operation, []).append(case)
    return found


def title_of(case: Case) -> str:
    return case.family.operations[case.operation]


def dot(label: str, colour: str, **style: Any) -> Line2D:
    return Line2D([], [], **{"marker": "o", "ls": "", "color": colour, "label": label, **style})


def kind_dots(kinds: Iterable[str]) -> list[Line2D]:
    shown = set(kinds)
    return [dot(kind, COLOURS[kind]) for kind in KINDS if kind in shown]


def kinds_of(cases: Iterable[Case]) -> list[str]:
    return [kind_of(case.set_title()) for case in cases]


def finish(figure: Figure, title: str, device: Device, handles: list[Line2D]) -> Figure:
    """Puts the title above and the legend below."""
    height = figure.get_figheight()
    figure.suptitle(f"{title}, on {plain(device.name)}", fontsize=11, weight="bold", wrap=True)
    figure.legend(handles=handles, loc="lower center", ncol=len(handles), handletextpad=0.3)
    figure.tight_layout(rect=(0, 0.3 / height, 1, 1))
    return figure


def draw_speed_ups(axes: Axes, place: int, line: Headline) -> None:
    """For each kind of input, a bar from its least speed-up to its most, and a dot at its mean."""
    beside = axes.get_yaxis_transform()
    for order, (kind, speed_up) in enumerate(line.speed_ups.items()):
        y, colour = place + 0.29 * (order - (len(line.speed_ups) - 1) / 2), COLOURS[kind]
        axes.hlines(y, speed_up.least, speed_up.most, color=colour, alpha=0.45, linewidth=4)
        axes.plot([speed_up.mean], [y], "o", color=colour, ms=5.5)
        mean = times(speed_up.mean)
        axes.text(1.01, y, mean, transform=beside, va="center", color=colour, fontsize=8)
    label = {"transform": beside, "ha": "right", "va": "center"}
    axes.text(-0.015, place - 0.16, line.operation, weight="bold", **label)
    axes.text(-0.015, place + 0.2, plain(line.peers), color=GREY, fontsize=8, **label)
    axes.axhline(place + 0.5, color="#e4e4e4", linewidth=0.8)


def speed_up_plot(device: Device, lines: list[Headline]) -> Figure | None:
    if not lines:
        return None
    figure = Figure(figsize=(9, 1.5 + 0.42 * len(lines)))
    axes = figure.subplots()
    for place, line in enumerate(lines):
        draw_speed_ups(axes, place, line)
    speed_ups = [one for line in lines for one in line.speed_ups.values()]
    least = min(0.5, *(one.least / 1.3 for one in speed_ups))
    most = max(2, *(one.most * 1.3 for one in speed_ups))
    axes.set(xscale="log", xlim=(least, most), ylim=(len(lines) - 0.5, -0.5), yticks=[])
    axes.axvspan(least, 1, color="#fbeeee", zorder=0)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if most / least < 1e4 else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}x"))
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    axes.set_xlabel("The peer's time over Quintet's: left of 1x is a loss")
    handles = kind_dots(kind for line in lines for kind in line.speed_ups)
    handles.append(dot("Least, geometric mean and most", GREY, ls="-", linewidth=3))
    if any(SEPARATE_MARK in line.peers for line in lines):
        handles.append(dot(f"{SEPARATE_MARK} Measured separately", GREY, marker=""))
    return finish(figure, "Speed-up over each input's fastest peer", device, handles)


def panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    across = min(count, PANELS_ACROSS)
    down = math.ceil(count / across)
    figure = Figure(figsize=(max(3.7 * across, 7), 0.8 + height * down))
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def floor_plot(device: Device) -> Figure | None:
    found = groups(device, Case.floor_share)
    shown = [cases for operation, cases in found.items() if operation in PANELS]
    if not shown:
        return None
    figure, all_axes = panels(len(shown), 0.7 + 0.16 * max(map(len, shown)))
    for axes, cases in zip(all_axes, shown, strict=True):
        shares = [case.floor_share() or 0 for case in cases]
        colours = [COLOURS[kind] for kind in kinds_of(cases)]
        bars = axes.barh(range(len(cases)), shares, color=colours, height=0.7)
        axes.bar_label(bars, [percent(share) for share in shares], padding=2, fontsize=7)
        names = [plain(shortened(case.input)) for case in cases]
        axes.set_yticks(range(len(cases)), names, fontsize=7.5)
        axes.tick_params(axis="y", length=0)
        axes.set(title=title_of(cases[0]), ylim=(len(cases) - 0.4, -0.6))
        axes.set_xlim(0, 1.18 * max(1, *shares))
        axes.axvline(1, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.locator_params(axis="x", nbins=3)
    handles = kind_dots(kinds_of(case for cases in shown for case in cases))
    return finish(figure, "Share of the memory floor reached", device, handles)


def shortened(name: str) -> str:
    longest = 24
    return name if len(name) <= longest else name[: longest - 1] + "…"


def model_plot(device: Device) -> Figure | None:
    band = 1.25
    found: dict[str, list[Case]] = {}
    for cases in groups(device, Case.model_error).values():
        found.setdefault(cases[0].family.name, []).extend(cases)
    shown = [cases for name, cases in found.items() if name in PANELS]
    if not shown:
        return None
    figure, all_axes = panels(len(shown), 3.2)
    for axes, cases in zip(all_axes, shown, strict=True):
        measured = [case.time() or 1 for case in cases]
        predicted = [case.fact("predicted_us") or 1 for case in cases]
        ends = [min(measured + predicted) / 3, max(measured + predicted) * 3]
        low, high = [end / band for end in ends], [end * band for end in ends]
        axes.fill_between(ends, low, high, color="#e4e4e4", linewidth=0)
        axes.plot(ends, ends, color=GREY, linewidth=0.8)
        colours = [COLOURS[kind] for kind in kinds_of(cases)]
        axes.scatter(measured, predicted, s=16, c=colours, alpha=0.8, zorder=3)
        axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axis.set_minor_locator(NullLocator())
        error = percent(median_model_error(cases) or 0)
        axes.set_title(f"{cases[0].family.title}: median error {error}")
        axes.set(xlabel="Measured, us", ylabel="Predicted, us")
    handles = kind_dots(kinds_of(case for cases in shown for case in cases))
    handles.append(dot(f"Within {times(band)}", "#e4e4e4", marker="s"))
    return finish(figure, "Predicted against measured time", device, handles)


def plots_of(device: Device, summary: list[Line]) -> dict[str, bytes]:
    """By file name. The speed-ups come from the summary, and the rest from the runs."""
    drawn = {}
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph")  # the reader's fonts draw the text
        plots = {
            "speed-up": speed_up_plot(device, headlines(summary)),
            "floor": floor_plot(device),
            "model": model_plot(device),
        }
        for name, figure in plots.items():
            if figure:
                svg = io.StringIO()
                figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
                drawn[f"{device.kind}-{name}.svg"] = compact(svg.getvalue()).encode()
    return drawn
