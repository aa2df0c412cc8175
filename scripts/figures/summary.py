"""The summary: a line for each operation and set, which names the runs that it comes from.

A page's summary can be read back. So new results replace the lines of their own operations, and
the other lines stand, in the table and in the plot that is made from it.
"""

import math
import re
from dataclasses import dataclass

from cases import (
    SMALLER_FILES,
    Case,
    geometric_mean,
    kind_of,
    median_model_error,
    rows_of,
    sets_of,
)
from families import FAMILIES, SEPARATE_MARK, SEPARATE_NOTE, TITLES
from markup import DASH, joined, number, paragraphs, percent, table, text, times
from provenance import provenance
from results import Device, InputError

COLUMNS = (
    *("Operation", "Set", "Peers", "Inputs", "Speed-up", "Least", "Most"),
    *("Share of floor", "Model's error"),
)
KINDS = ("Generated inputs", "Meshes", "Real inputs")
# Those of the plot.
CHIEF_OPERATIONS = (
    *("spmv", "spmm_32_left", "spmm_32_right", "sptrsv", "sptrsm_32_left", "sptrsm_32_right"),
    *("ilu0_plan", "pcg_solve", "spgemm", "spgemm_reuse"),
    *("spmspv_1e-4", "spmspv_1e-2", "spmspv", "bfs", "conv"),
)


@dataclass
class Line:
    cells: dict[str, str]  # Markdown, by column
    runs: list[str]  # the provenance of each

    def factor(self, column: str) -> float:
        return float(self.cells[column].removesuffix("x"))

    def libraries(self) -> list[str]:
        """Its peers without their formats, and cuSPARSE with its version."""
        found = re.search(r"cuSPARSE [\d.]+", " ".join(self.runs))
        cusparse = found[0] if found else "cuSPARSE"
        peers = self.cells["Peers"].split(", ")
        return [cusparse if peer.startswith("cuSPARSE") else peer for peer in peers]


def line_of(set_title: str, cases: list[Case]) -> Line:
    speed_ups = list(filter(None, map(Case.speed_up, cases)))
    timed = [(case, peer) for case in cases for peer in case.peers() if case.peer_time(peer)]
    peers = dict.fromkeys(peer.marked_title for _, peer in timed)
    cells = [
        TITLES[cases[0].operation],
        text(set_title),
        joined([", ".join(peers) or None], number),
        str(len(cases)),
        joined([geometric_mean(speed_ups)], times),
        joined([min(speed_ups, default=None)], times),
        joined([max(speed_ups, default=None)], times),
        joined([geometric_mean(map(Case.floor_share, cases))], percent),
        joined([median_model_error(cases)], percent),
    ]
    used = [case.measured()["quintet"] for case in cases]
    used += [best for case, peer in timed if not peer.is_separate and (best := case.best_of(peer))]
    runs = [run for run in cases[0].device.runs if any(one.run is run for one in used)]
    return Line(dict(zip(COLUMNS, cells, strict=True)), list(map(provenance, runs)))


def read_summary(body: str) -> list[Line]:
    """Has no lines unless `body` is a table that summary_table wrote."""
    rows = [row[2:-2].split(" | ") for row in body.splitlines() if row.startswith("| ")]
    if not rows or rows[0] != [*COLUMNS, "Run"]:
        return []
    runs = dict(re.findall(r"^(\d+)\. (.*)$", body, re.MULTILINE))
    lines = []
    for *cells, numbers in rows[1:]:
        try:
            own_runs = [runs[one] for one in numbers.split(", ")]
            line = Line(dict(zip(COLUMNS, cells, strict=True)), own_runs)
            if line.cells["Speed-up"] != DASH:
                for column in ("Inputs", "Speed-up", "Least", "Most"):
                    math.log(line.factor(column))
        except (KeyError, ValueError):
            raise InputError(f"the summary has a damaged line: {' | '.join(cells)}") from None
        lines.append(line)
    return lines


def summary_of(device: Device, earlier: str = "") -> list[Line]:
    """With the lines of an earlier summary for the operations that have none now."""
    lines = [
        line_of(set_title, timed)
        for family in FAMILIES
        for set_title, rows in sets_of(rows_of(device, family)).items()
        for own in zip(*rows, strict=True)
        if (timed := [case for case in own if case.time()])
    ]
    measured = {line.cells["Operation"] for line in lines}
    lines += [line for line in read_summary(earlier) if line.cells["Operation"] not in measured]
    places = {
        title: place
        for place, family in enumerate(FAMILIES)
        for title in family.operations.values()
    }
    return sorted(lines, key=lambda line: places.get(line.cells["Operation"], len(FAMILIES)))


def summary_table(lines: list[Line]) -> str:
    runs = list(dict.fromkeys(run for line in lines for run in line.runs))
    rows = (
        [*line.cells.values(), ", ".join(str(runs.index(run) + 1) for run in line.runs)]
        for line in lines
    )
    note = (
        "Speed-ups are over each input's fastest peer. The error is a median, and the speed-up "
        "and the share are geometric means."
    )
    if any(SEPARATE_MARK in line.cells["Peers"] for line in lines):
        note += " " + SEPARATE_NOTE
    listed = "\n".join(f"{place}. {run}" for place, run in enumerate(runs, 1))
    return paragraphs(table([*COLUMNS, "Run"], rows, 3), note, listed)


@dataclass
class SpeedUp:
    least: float
    mean: float
    most: float


def pooled(lines: list[Line]) -> SpeedUp:
    logs = sum(line.factor("Inputs") * math.log(line.factor("Speed-up")) for line in lines)
    return SpeedUp(
        min(line.factor("Least") for line in lines),
        math.exp(logs / sum(line.factor("Inputs") for line in lines)),
        max(line.factor("Most") for line in lines),
    )


@dataclass
class Headline:
    operation: str  # its title
    peers: str
    speed_ups: dict[str, SpeedUp]  # by the kind of input


def headlines(lines: list[Line]) -> list[Headline]:
    """Of the chief operations. The smaller files count only where there is nothing else."""
    found = []
    for title in (TITLES[name] for name in CHIEF_OPERATIONS):
        own = [line for line in lines if line.cells["Operation"] == title]
        own = [line for line in own if line.cells["Speed-up"] != DASH]
        own = [line for line in own if line.cells["Set"] != SMALLER_FILES] or own
        kinds = {kind: [one for one in own if kind_of(one.cells["Set"]) == kind] for kind in KINDS}
        peers = dict.fromkeys(name for line in own for name in line.libraries())
        if own:
            speed_ups = {kind: pooled(some) for kind, some in kinds.items() if some}
            found.append(Headline(title, ", ".join(peers), speed_ups))
    return found
