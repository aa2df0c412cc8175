"""The tables, each of which fills one region of a page."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from cases import (
    Case,
    Row,
    fastest,
    judged,
    median_model_error,
    ratio,
    rows_of,
)
from families import (
    FAMILIES,
    MODES,
    MODES_BESIDE_PEERS,
    SEPARATE_MARK,
    SEPARATE_NOTE,
    Family,
    Peer,
)
from markup import (
    Column,
    averaged,
    count,
    megabytes,
    paragraphs,
    percent,
    signed_percent,
    table,
    table_of,
    text,
)
from provenance import hardware
from results import NOT_APPLICABLE, Device, Measurement
from summary import summary_of, summary_table

CLOSE_ENOUGH = 1.1


@dataclass
class Section:
    region: str
    title: str
    body: str
    has_automatic_choice: bool = True


def time_or_failure(one: Measurement | None) -> float | str | None:
    if one is None:
        return None
    return "failed" if one.has_failed else one.time


def time_column(title: str, implementation: str) -> Column:
    return Column(title, lambda case: time_or_failure(case.measured().get(implementation)))


def peer_column(peer: Peer) -> Column:
    def value(case: Case) -> float | str | None:
        return case.peer_time(peer) if peer.is_separate else time_or_failure(case.best_of(peer))

    return Column(peer.marked_title, value, averaged=lambda case: case.speed_up_over(peer))


def fact_column(title: str, counter: str) -> Column:
    form = {"error": "{:.1e}".format, "slowest_share": "{:.2f}x".format}.get(counter, count)
    return Column(title, lambda case: case.fact(counter), form)


def choice_column(automatic: str = "quintet", with_parameters: bool = False) -> Column:
    def value(case: Case) -> str | None:
        ours = case.measured().get(automatic)
        if not ours or not ours.choice:
            return None
        # PCG has an algorithm for each of its kernels.
        return (
            ours.choice if with_parameters or case.operation.startswith("pcg") else ours.algorithm
        )

    return Column("Choice", value)


def variants_note(rows: list[Row]) -> str:
    family = rows[0][0].family
    stem = family.stem or family.name
    titles = [family.variants[case.operation.removeprefix(stem)] for case in rows[0]]
    return f"A cell is for {' / '.join(titles)}." if any(titles) else ""


def measurements_of(device: Device, family: Family) -> Iterator[Measurement]:
    for operation in (*family.operations, family.name + "_plan"):
        for implementations in device.measured.get(operation, {}).values():
            yield from implementations.values()


def problems_note(device: Device, family: Family) -> str:
    """Every failure, and the inputs that do not suit Quintet."""
    names: dict[str, list[str]] = {}
    for one in measurements_of(device, family):
        if one.has_failed:
            names.setdefault(f"**Failed** ({text(one.problem)})", []).append(str(one.name))
        elif one.problem and one.name.implementation == "quintet":
            reason = text(one.problem.removeprefix(NOT_APPLICABLE))
            names.setdefault(f"Left out ({reason})", []).append(one.name.input)
    return "\n".join(
        f"- {reason}: {text(', '.join(dict.fromkeys(own)))}" for reason, own in names.items()
    )


def speed(rows: list[Row]) -> str:
    family, peers = rows[0][0].family, rows[0][0].peers()
    cases = [case for row in rows for case in row]
    timed = [peer for peer in peers if any(case.peer_time(peer) for case in cases)]
    has_separate = any(peer.is_separate for peer in timed)
    columns = [
        choice_column(),
        *(fact_column(title, counter) for counter, title in family.facts.items()),
        time_column("Quintet", "quintet"),
        *(time_column(title, name) for name, title in MODES_BESIDE_PEERS.items()),
        *map(peer_column, peers),
        averaged("Speed-up", lambda case: case.speed_up(with_separate=False)),
    ]
    if has_separate:
        columns.append(averaged("Speed-up" + SEPARATE_MARK, Case.speed_up))
    if rows[0][0].device.is_gpu:
        columns.append(time_column("Generic", "quintet_generic"))
        columns.append(averaged("Generic over Kokkos Kernels", Case.generic_speed_up))
    notes = [
        "Times are in microseconds.",
        "A speed-up is over the fastest peer, and the mean under a peer is the speed-up over it."
        if timed
        else "",
        variants_note(rows),
        family.note if any(peer.against != "quintet" for peer in timed) else "",
        f"{SEPARATE_NOTE} Only `Speed-up{SEPARATE_MARK}` counts it." if has_separate else "",
    ]
    return paragraphs(table_of(rows, columns), " ".join(filter(None, notes)))


def peer_cost_columns(peer: Peer) -> list[Column]:
    def workspace(case: Case) -> float | None:
        best = case.best_of(peer)
        return best.counters.get("workspace_bytes") if best else None

    return [
        Column(f"{peer.title}'s plan, us", lambda case: case.plan_time(peer)),
        averaged("Plan over that", lambda case: ratio(case.plan_time(), case.plan_time(peer))),
        Column(f"{peer.title}'s workspace, MB", workspace, megabytes),
    ]


def cost(rows: list[Row]) -> str:
    def size(title: str, counter: str) -> Column:
        return Column(f"{title}, MB", lambda case: case.fact(counter), megabytes)

    def gain(case: Case) -> float | None:
        whole = case.measured("spgemm").get("quintet")
        return ratio(whole.time, case.time()) if whole else None

    family = rows[0][0].family
    shows_result = family.name in ("spgemm", "conv_map")  # the others' are vectors or features
    columns = [
        fact_column("Rows", "rows"),
        fact_column("Entries", "entries"),
        averaged("Share of floor", Case.floor_share, percent),
        Column("Plan, us", Case.plan_time),
        Column("Calls to repay", Case.calls_to_repay, count),
        *(
            [averaged("Gain over the whole product", gain)]
            if family.name == "spgemm_reuse"
            else []
        ),
        size("Weights" if family.name == "conv" else "Matrix", "matrix_bytes"),
        size("Held", "bytes_held"),
        *([size("Result", "result_bytes")] if shows_result else []),
        size("Workspace", "workspace_bytes"),
        *(column for peer in family.peers for column in peer_cost_columns(peer)),
    ]
    if len(rows[0]) == 1:
        in_calls = Column("Plan, in calls", lambda case: ratio(case.plan_time(), case.time()))
        columns.insert(4, in_calls)
    has_copy = any(run.copy_bytes_per_us for run in rows[0][0].device.runs)
    no_floor = "" if has_copy else "The share of the floor needs `copy` in the filter."
    return paragraphs(table_of(rows, columns), variants_note(rows), no_floor)


def model(rows: list[Row]) -> str:
    cases = judged(rows)
    error = median_model_error(cases)
    if error is None:
        return ""
    columns = [
        choice_column(with_parameters=len(rows[0]) == 1),
        Column("Predicted, us", lambda case: case.fact("predicted_us")),
        time_column("Measured, us", "quintet"),
        Column("Error", Case.model_error, signed_percent),
    ]
    verdict = f"The median error is {percent(error)}{scope(rows, cases)}. {variants_note(rows)}"
    return paragraphs(table_of(rows, columns), verdict.strip())


def scope(rows: list[Row], counted: list[Case]) -> str:
    return ", without the smaller files" if len(counted) < sum(map(len, rows)) else ""


def forced(rows: list[Row], automatic: str) -> str:
    def algorithm_time(algorithm: str, case: Case) -> float | str | None:
        if best := case.forced(automatic).get(algorithm):
            return best.time
        plain = case.measured().get(f"{automatic}_{algorithm}")
        return "failed" if plain and plain.has_failed else None

    modes = MODES if automatic == "quintet" else {}
    rows = [
        row
        for row in rows
        if any(case.forced(automatic) or modes.keys() & case.measured().keys() for case in row)
    ]
    # Only the variants, such as densities, in which something was forced.
    columns_of_cases = [
        own for own in zip(*rows, strict=True) if any(case.forced(automatic) for case in own)
    ]
    rows = [list(row) for row in zip(*columns_of_cases, strict=True)] or rows
    if not rows:
        return ""
    algorithms = dict.fromkeys(
        name for row in rows for case in row for name in case.forced(automatic)
    )
    columns = [
        choice_column(automatic),
        Column("Automatic", lambda case: case.time_beside_forced(automatic)),
        *(Column(name, partial(algorithm_time, name)) for name in algorithms),
        averaged("Choice over best", lambda case: case.over_best_forced(automatic)),
        *(time_column(title, name) for name, title in modes.items()),
    ]
    cases = judged(rows)
    ratios = list(filter(None, (case.over_best_forced(automatic) for case in cases)))
    close = sum(one <= CLOSE_ENOUGH for one in ratios)
    verdict = (
        "An algorithm has the best of its parameters that were run. The choice is within 10% of "
        f"the best in {close} of {len(ratios)} cases{scope(rows, cases)}."
    )
    notes = ("Times are in microseconds.", variants_note(rows), verdict if ratios else "")
    return paragraphs(table_of(rows, columns), " ".join(filter(None, notes)))


def classics(rows: list[Row]) -> str:
    """SpMV's gain over the classic formats. ELL counts only where one width holds the matrix."""
    formats = {"csr_vector_32": "CSR, a warp to a row", "ell": "ELL of one width", "hyb": "HYB"}
    lines = []
    for name, title in formats.items():
        gains = []
        for case in judged(rows):
            measured = case.measured().items()
            best = fastest(one for key, one in measured if key.startswith(f"quintet_{name}"))
            gain = best and ratio(best.time, case.time_beside_forced("quintet"))
            if best and gain and not best.layout.startswith("widths"):
                gains.append(gain)
        if gains:
            means = statistics.mean(gains), statistics.geometric_mean(gains)
            lines.append([title, str(len(gains)), *(signed_percent(one - 1) for one in means)])
    titles = ["Gain over", "Inputs", "Mean", "Geometric mean"]
    return table(titles, lines, 1) if lines else ""


def suits(row: Row) -> bool:
    ours = [one for case in row if (one := case.measured().get("quintet"))]
    return not ours or any(one.time or one.has_failed for one in ours)


def family_sections(device: Device, family: Family) -> Iterator[Section]:
    measurements = list(measurements_of(device, family))
    if not measurements:
        return
    rows = list(filter(suits, rows_of(device, family)))
    notes = problems_note(device, family)
    sources = " ".join(dict.fromkeys(f"On {hardware(one.run)}." for one in measurements))
    bodies = {"speed": ("speed", paragraphs(speed(rows) if rows else "", sources, notes))}
    if any(case.time() or case.plan_time() for row in rows for case in row):
        bodies["cost"] = "floor, plan and memory", cost(rows)
    if rows:
        bodies["model"] = "predicted and measured", model(rows)
        bodies["forced"] = "algorithms", forced(rows, "quintet")
        bodies["forced-generic"] = "generic algorithms", forced(rows, "quintet_generic")
        bodies["classics"] = "classic formats", classics(rows) if family.name == "spmv" else ""
    has_automatic_choice = any(one.name.implementation == "quintet" for one in measurements)
    for name, (title, body) in bodies.items():
        if body:
            region = f"{device.kind}-{family.name}-{name}"
            yield Section(region, f"{family.title}: {title}", body, has_automatic_choice)


def sections_of(device: Device, earlier_summary: str = "") -> list[Section]:
    """The summary keeps an earlier one's lines for the operations that were not run."""
    sections = [one for family in FAMILIES for one in family_sections(device, family)]
    if lines := summary_of(device, earlier_summary):
        sections.insert(0, Section(f"{device.kind}-summary", "Summary", summary_table(lines)))
    return sections


def unknown_benchmarks(device: Device) -> list[str]:
    """Those that no table has a place for."""
    prefixes = {
        operation: ("quintet", *MODES, *(peer.prefix for peer in family.peers))
        for family in FAMILIES
        for operation in (*family.operations, family.name + "_plan")
    } | {"copy": ("device",)}
    return [
        str(name)
        for run in device.runs
        for name in run.measurements
        if not name.implementation.startswith(prefixes.get(name.operation, ()))
    ]
