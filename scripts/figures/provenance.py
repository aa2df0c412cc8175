"""A run's hardware and command, without the folders of the machine that ran it."""

import shlex
from pathlib import PurePosixPath

from markup import code, number, text
from results import Run

LIBRARIES = {
    "quintet": "Quintet",
    "cuda": "CUDA",
    "cusparse": "cuSPARSE",
    "kokkos": "Kokkos",
    "kokkos_kernels": "Kokkos Kernels",
    "mkl": "MKL",
}


def portable_word(word: str) -> str:
    key, equals, value = word.partition("=")
    if not equals:
        return shlex.quote(PurePosixPath(word).name)
    if key == "QUINTET_DATA":
        value = "/path/to/data"
    elif key.startswith("QUINTET_"):
        value = ",".join(PurePosixPath(item).name for item in value.split(","))
    return f"{shlex.quote(key)}={shlex.quote(value)}"


def portable_command(command: str) -> str:
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    kept = (word for word in words if not word.startswith("--benchmark_out"))
    return " ".join(map(portable_word, kept))


def hardware(run: Run) -> str:
    context = run.context
    parts = [context["device"]]
    parts += [f"{title} {context[key]}" for key, title in LIBRARIES.items() if key in context]
    if "profile" in context:
        parts.append(f"the {PurePosixPath(context['profile']).name} profile")
    return text(", ".join(parts))


def provenance(run: Run) -> str:
    speed = run.copy_bytes_per_us
    copy = f"; a copy moves {number(speed / 1e3)} GB/s" if speed else ""
    failures = sum(one.has_failed for one in run.measurements.values())
    failed = f"; **failed benchmarks, which are left out: {failures}**" if failures else ""
    return f"On {hardware(run)}{copy}{failed}: {code(portable_command(run.context['command']))}"
