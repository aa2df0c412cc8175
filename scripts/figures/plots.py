"""The plots, as SVG that is the same for the same results."""

import io
import math
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter

from cases import Case, geometric_mean, judged, median_model_error, rows_of
from families import FAMILIES
from markup import percent, printable, times
from results import Device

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
COLOURS = {False: "#0072b2", True: "#d55e00"}  # by whether the input is a file
KINDS = {False: "Generated input", True: "Real input"}
GREY = "#666666"
# The others are in the tables alone.
CHARTED_DENSITIES = ("spmspv_1e-4", "spmspv_1e-2", "spmspv")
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


def kind_dots(cases: list[Case]) -> list[Line2D]:
    return [dot(KINDS[kind], COLOURS[kind]) for kind in sorted({case.is_file() for case in cases})]


def finish(figure: Figure, title: str, device: Device, handles: list[Line2D]) -> Figure:
    """Puts the title above and the legend below."""
    height = figure.get_figheight()
    figure.suptitle(f"{title}, on {plain(device.name)}", fontsize=11, weight="bold", wrap=True)
    figure.legend(handles=handles, loc="lower center", ncol=len(handles), handletextpad=0.3)
    figure.tight_layout(rect=(0, 0.3 / height, 1, 1))
    return figure


def draw_speed_ups(axes: Axes, place: int, cases: list[Case]) -> None:
    """Generated inputs lie above real ones, each with a tick at their geometric mean."""
    kinds = sorted({case.is_file() for case in cases})
    for kind in kinds:
        own = [case for case in cases if case.is_file() == kind]
        y = place + (0 if len(kinds) == 1 else 0.19 if kind else -0.19)
        colour = COLOURS[kind]
        peers = [case.closest_peer() for case in own]
        faces = ["white" if peer and peer.is_separate else colour for peer in peers]
        speed_ups = [case.speed_up() for case in own]
        axes.scatter(speed_ups, [y] * len(own), s=26, c=faces, edgecolors=colour, alpha=0.8)
        mean = geometric_mean(speed_ups) or 1
        axes.plot([mean, mean], [y - 0.17, y + 0.17], color="black", linewidth=1.5)
        beside = axes.get_yaxis_transform()
        axes.text(1.01, y, times(mean), transform=beside, va="center", color=colour)


def speed_up_plot(device: Device) -> Figure | None:
    lines = [
        cases
        for operation, cases in groups(device, Case.speed_up).items()
        if not operation.startswith("spmspv") or operation in CHARTED_DENSITIES
    ]
    if not lines:
        return None
    figure = Figure(figsize=(9, 1.5 + 0.46 * len(lines)))
    axes = figure.subplots()
    for place, cases in enumerate(lines):
        draw_speed_ups(axes, place, cases)
        peers = dict.fromkeys(
            peer.title for case in cases for peer in case.peers() if case.peer_time(peer)
        )
        label = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center"}
        axes.text(-0.015, place - 0.16, title_of(cases[0]), weight="bold", **label)
        axes.text(-0.015, place + 0.2, ", ".join(peers), color=GREY, fontsize=8, **label)
        axes.axhline(place + 0.5, color="#e4e4e4", linewidth=0.8)
    everything = [case for cases in lines for case in cases]
    speed_ups = [case.speed_up() or 1 for case in everything]
    least, most = min(0.5, min(speed_ups) / 1.3), max(2, max(speed_ups) * 1.3)
    axes.set(xscale="log", xlim=(least, most), ylim=(len(lines) - 0.5, -0.5), yticks=[])
    axes.axvspan(least, 1, color="#fbeeee", zorder=0)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if most / least < 1e4 else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}x"))
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    axes.set_xlabel("The peer's time over Quintet's: left of 1x is a loss")
    handles = [*kind_dots(everything), dot("Geometric mean", "black", marker="|", ms=10, mew=1.5)]
    if any((peer := case.closest_peer()) and peer.is_separate for case in everything):
        handles.append(dot("Peer measured separately", GREY, markerfacecolor="white"))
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
        colours = [COLOURS[case.is_file()] for case in cases]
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
    handles = kind_dots([case for cases in shown for case in cases])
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
        colours = [COLOURS[case.is_file()] for case in cases]
        axes.scatter(measured, predicted, s=16, c=colours, alpha=0.8, zorder=3)
        axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axis.set_minor_locator(NullLocator())
        error = percent(median_model_error(cases) or 0)
        axes.set_title(f"{cases[0].family.title}: median error {error}")
        axes.set(xlabel="Measured, us", ylabel="Predicted, us")
    handles = kind_dots([case for cases in shown for case in cases])
    handles.append(dot(f"Within {times(band)}", "#e4e4e4", marker="s"))
    return finish(figure, "Predicted against measured time", device, handles)


def plots_of(device: Device) -> dict[str, bytes]:
    """By file name."""
    drawn = {}
    plots = {"speed-up": speed_up_plot, "floor": floor_plot, "model": model_plot}
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph")  # the reader's fonts draw the text
        for name, plot in plots.items():
            if figure := plot(device):
                svg = io.BytesIO()
                figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
                drawn[f"{device.kind}-{name}.svg"] = svg.getvalue()
    return drawn
