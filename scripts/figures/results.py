"""Reads quintet_perf's JSON."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

SEPARATE_PEERS = Path(__file__).resolve().parents[2] / "perf" / "separate_peers_us.json"
NOT_APPLICABLE = "not applicable: "


class InputError(Exception):
    """What the user gave cannot be used. The message says why."""


class Name(NamedTuple):
    operation: str
    input: str
    implementation: str

    def __str__(self) -> str:
        return "/".join(self)


@dataclass
class Run:
    """One file."""

    context: dict[str, str]
    measurements: dict[Name, "Measurement"] = field(default_factory=dict)

    @property
    def copy_bytes_per_us(self) -> float | None:
        for name, copy in self.measurements.items():
            if name.operation == "copy" and copy.time and copy.counters.get("floor_bytes"):
                return copy.counters["floor_bytes"] / copy.time
        return None


@dataclass
class Measurement:
    name: Name
    run: Run = field(repr=False, compare=False)
    counters: dict[str, float]
    choice: str
    layout: str
    problem: str  # why it has no time

    @property
    def time(self) -> float | None:
        return self.counters.get("median_us")

    @property
    def algorithm(self) -> str:
        return self.choice.partition(" ")[0]

    @property
    def has_failed(self) -> bool:
        return bool(self.problem) and not self.problem.startswith(NOT_APPLICABLE)


class Device:
    """All runs on one device. Where several have a benchmark, the first counts."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs
        self.name = runs[0].context["device"]
        self.is_gpu = runs[0].context["execution_space"] in ("Cuda", "HIP")
        self.kind = "gpu" if self.is_gpu else "cpu"
        # By operation, input and implementation.
        self.measured: dict[str, dict[str, dict[str, Measurement]]] = {}
        for run in runs:
            for name, one in run.measurements.items():
                inputs = self.measured.setdefault(name.operation, {})
                inputs.setdefault(name.input, {}).setdefault(name.implementation, one)
        # By operation, peer and input.
        self.separate_times: dict[str, dict[str, dict[str, float]]] = json.loads(
            SEPARATE_PEERS.read_text(encoding="utf-8")
        ).get(self.name, {})

    def copy_bytes_per_us(self, run: Run) -> float | None:
        """That run's, or else another's."""
        return next(filter(None, (one.copy_bytes_per_us for one in (run, *self.runs))), None)

    def is_listed(self, key: str, name: str) -> bool:
        return any(name in run.context.get(key, "").split("/") for run in self.runs)


def read_measurement(row: dict[str, Any], run: Run) -> Measurement:
    operation, _, rest = str(row["run_name"]).partition("/")
    input_name, _, implementation = rest.rpartition("/")
    if not (input_name and implementation):
        raise ValueError(f"{row['run_name']} is not operation/input/implementation")
    counters = {
        key: float(value)
        for key, value in row.items()
        if isinstance(value, int | float) and 0 <= value < math.inf
    }
    problem = ""
    if row.get("error_occurred") or not counters.get("median_us"):
        problem, counters = str(row.get("error_message") or "it has no time"), {}
    choice, _, layout = str(row.get("label", "")).partition("; ")
    name = Name(operation, input_name, implementation)
    return Measurement(name, run, counters, choice, layout, problem)


def parse_run(document: dict[str, Any]) -> Run:
    run = Run({key: str(value) for key, value in document["context"].items()})
    for key in ("command", "device", "execution_space"):
        if key not in run.context:
            raise KeyError(key)
    for row in document["benchmarks"]:
        # The median of any repetitions follows them, and replaces them unless one has failed.
        if row.get("aggregate_name", "median") == "median":
            one = read_measurement(row, run)
            if not run.measurements.setdefault(one.name, one).has_failed:
                run.measurements[one.name] = one
    return run


def read_run(path: Path) -> Run:
    try:
        document = json.loads(path.read_bytes().decode(errors="replace"), strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON, or its run was cut short: {error}") from None
    try:
        run = parse_run(document)
    except KeyError as error:
        raise InputError(f"{path} is not from quintet_perf: it has no {error}") from None
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not from quintet_perf: {error}") from None
    if not run.measurements:
        raise InputError(f"{path} has no benchmarks")
    return run


def by_device(runs: list[Run]) -> list[Device]:
    names = dict.fromkeys(run.context["device"] for run in runs)
    return [Device([run for run in runs if run.context["device"] == name]) for name in names]
