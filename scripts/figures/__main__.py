"""Turns the JSON of quintet_perf --benchmark_out=FILE into Markdown tables and SVG plots."""

import argparse
import sys
from pathlib import Path

from markup import printable, text
from page import body_of, pages_with_region
from results import Device, InputError, by_device, read_run
from summary import summary_of
from tables import sections_of, unknown_benchmarks


def say(message: str) -> None:
    print(f"figures: {printable(message)}", file=sys.stderr)


def warn_of_gaps(device: Device) -> None:
    failed = [
        f"{one.name}: {one.problem}"
        for run in device.runs
        for one in run.measurements.values()
        if one.has_failed
    ]
    for what, names in {"failed": failed, "in no table": unknown_benchmarks(device)}.items():
        if names:
            say(f"benchmarks {what}: {len(names)}, first {names[0]}")


def print_tables(devices: list[Device]) -> None:
    parts = []
    for device in devices:
        parts.append(f"# {text(device.name)}")
        parts += [f"## {section.title}\n\n{section.body}" for section in sections_of(device)]
    sys.stdout.buffer.write(("\n\n".join(parts) + "\n").encode())
    sys.stdout.flush()


def update(paths: list[Path], devices: list[Device]) -> None:
    """Rewrites each region in every page that has it. Writes nothing until all is made."""
    if len({device.kind for device in devices}) < len(devices):
        names = "; ".join(device.name for device in devices)
        raise InputError(f"a page takes one GPU and one CPU, but the runs are from {names}")
    pages = {path: path.read_text(encoding="utf-8", errors="surrogateescape") for path in paths}
    absent = []
    earlier = {device.kind: body_of(pages, f"{device.kind}-summary") for device in devices}
    for section in (one for own in devices for one in sections_of(own, earlier[own.kind])):
        if not section.has_automatic_choice:
            say(f"{section.region} is left as it is: `quintet` was not run")
        elif rewritten := pages_with_region(pages, section.region, section.body):
            pages |= rewritten
        else:
            absent.append(section.region)
    try:
        from plots import plots_of
    except ImportError as error:
        raise InputError(f"plots need matplotlib (python3-matplotlib): {error}") from None
    plots: dict[str, bytes] = {}
    for device in devices:
        plots |= plots_of(device, summary_of(device, earlier[device.kind]))
    folder = paths[0].parent / "figures"
    for name, svg in plots.items():
        folder.mkdir(exist_ok=True)
        (folder / name).write_bytes(svg)
    for path, page in pages.items():
        path.write_text(page, encoding="utf-8", errors="surrogateescape")
    if absent:
        say(f"no page has a region for {', '.join(absent)}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/figures", description=__doc__)
    parser.add_argument(
        "results", nargs="+", type=Path, help="where several have a benchmark, the first counts"
    )
    parser.add_argument(
        "--update",
        metavar="PAGE",
        type=Path,
        action="append",
        help="rewrite that page's marked regions instead of printing the tables; repeat it for "
        "more pages. The plots go in figures/ beside the first.",
    )
    arguments = parser.parse_args()
    try:
        devices = by_device([read_run(path) for path in arguments.results])
        if not any(map(sections_of, devices)):
            raise InputError("the results have none of Quintet's operations")
        for device in devices:
            warn_of_gaps(device)
        if arguments.update:
            update(arguments.update, devices)
        else:
            print_tables(devices)
    except (InputError, OSError) as error:
        say(str(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
