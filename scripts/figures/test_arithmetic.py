"""Figures that can be worked out by hand."""

import math
import unittest
from collections.abc import Mapping
from typing import Any

from cases import Case, geometric_mean, rows_of, sets_of
from families import FAMILIES
from provenance import portable_command
from results import Device, Run, parse_run
from tables import sections_of

H100 = "NVIDIA H100 80GB HBM3"
Benchmarks = Mapping[str, float | dict[str, Any]]  # a time, or a whole row


def document_of(benchmarks: Benchmarks, **context: str) -> dict[str, Any]:
    rows = [
        {"run_name": name, **(row if isinstance(row, dict) else {"median_us": row})}
        for name, row in benchmarks.items()
    ]
    usual = {"command": "quintet_perf", "device": "A card", "execution_space": "Cuda"}
    return {"context": usual | context, "benchmarks": rows}


def run_of(benchmarks: Benchmarks, **context: str) -> Run:
    return parse_run(document_of(benchmarks, **context))


def cases_of(name: str, *runs: Run) -> list[Case]:
    family = next(family for family in FAMILIES if family.name == name)
    return [case for row in rows_of(Device(list(runs)), family) for case in row]


class Arithmetic(unittest.TestCase):
    def assert_close(self, actual: float | None, expected: float) -> None:
        self.assertAlmostEqual(actual or math.nan, expected)

    def test_a_mean_skips_what_is_missing(self) -> None:
        self.assert_close(geometric_mean([2, None, 8]), 4)
        self.assertIsNone(geometric_mean([None]))

    def test_the_fastest_peer_counts_but_a_plan_repays_against_csr(self) -> None:
        times = {"quintet": 10, "cusparse_csr_alg1": 40, "cusparse_csr_alg2": 30}
        times |= {"cusparse_sell": 8, "kokkos_kernels": 60, "quintet_generic": 20}
        run = run_of({f"spmv/A/{k}": v for k, v in times.items()} | {"spmv_plan/A/quintet": 210})
        [case] = cases_of("spmv", run)
        self.assert_close(case.speed_up(), 0.8)
        self.assert_close(case.generic_speed_up(), 3)
        self.assertEqual(case.calls_to_repay(), 11)

    def test_float_storage_meets_the_peer_in_double_and_its_mixed_product(self) -> None:
        times = {"spmv_float32/A/quintet": 10, "spmv/A/cusparse_sell": 30}
        self.assert_close(cases_of("spmv_float32", run_of(times))[0].speed_up(), 3)
        times["spmv_float32/A/cusparse_csr_alg1"] = 20
        self.assert_close(cases_of("spmv_float32", run_of(times))[0].speed_up(), 2)

    def test_a_peer_that_allocates_meets_a_product_that_does(self) -> None:
        times = {"spgemm/A/quintet": 10, "spgemm/A/cusparse_alg1": 40}
        times["spgemm/A/kokkos_kernels"] = 50
        self.assertIsNone(cases_of("spgemm", run_of(times))[0].speed_up())
        times["spgemm/A/quintet_own_workspace"] = 20
        self.assert_close(cases_of("spgemm", run_of(times))[0].speed_up(), 2.5)

    def test_the_floor_has_the_copy_speed_of_its_own_run(self) -> None:
        other = run_of({"copy/1GiB/device": {"median_us": 1, "floor_bytes": 1000}})
        own = run_of(
            {
                "copy/1GiB/device": {"median_us": 10, "floor_bytes": 1000},
                "bfs/A/quintet": {"median_us": 8, "floor_bytes": 200, "predicted_us": 6},
            }
        )
        [case] = cases_of("bfs", other, own)
        self.assert_close(case.floor_share(), 0.25)
        self.assert_close(case.model_error(), -0.25)

    def test_the_choice_is_judged_in_the_run_of_the_forced_algorithms(self) -> None:
        later = run_of(
            {
                "spgemm/A/quintet": {"median_us": 12, "label": "bitmap; x"},
                "spgemm/A/quintet_reg_hash": {"median_us": 10, "label": "reg_hash; x"},
                "spgemm/A/quintet_reg_sort": {"median_us": 1, "label": "bitmap; x"},
                "spgemm/A/quintet_generic_bitmap": {"median_us": 2, "label": "bitmap; x"},
            }
        )
        [case] = cases_of("spgemm", run_of({"spgemm/A/quintet": 50}), later)
        self.assertEqual(case.time(), 50)
        self.assertEqual(list(case.forced("quintet")), ["reg_hash"])
        self.assert_close(case.over_best_forced("quintet"), 1.2)

    def test_separate_peers_count_on_their_own_card_alone(self) -> None:
        times = {"bfs/rmat:21:16/quintet": 302}
        [case] = cases_of("bfs", run_of(times, device=H100))
        self.assert_close(case.speed_up(), 10)
        self.assertIsNone(case.speed_up(with_separate=False))
        self.assertIn("| Gunrock† |", sections_of(case.device)[1].body)
        self.assertIsNone(cases_of("bfs", run_of(times))[0].speed_up())

    def test_inputs_fall_into_their_sets(self) -> None:
        entries = {"small": 100_000, "big": 100_001, "rmat:3:3": 9, "grid2d5:9": 9, "mesh": 9}
        run = run_of(
            {
                f"spmv/{k}/quintet": {"median_us": 1, "input_entries": v}
                for k, v in entries.items()
            },
            files="small/big/",
            mesh_set="mesh/",
            large_set="grid2d5:9/",
            product_set="rmat:3:3/",
        )
        sets = sets_of([[case] for case in cases_of("spmv", run)])
        self.assertEqual(
            [(title, row[0].input) for title, [row] in sets.items()],
            [
                ("Large set", "grid2d5:9"),
                ("Generated", "rmat:3:3"),
                ("Mesh set", "mesh"),
                ("Real set", "big"),
                ("Smaller files", "small"),
            ],
        )

    def test_a_command_loses_its_folders(self) -> None:
        self.assertEqual(
            portable_command(
                "QUINTET_DATA='/my/data' QUINTET_INPUTS='/my/A.mtx,rmat:3:3' '/my/quintet_perf' "
                "'--benchmark_filter=^spmv/|copy' '--benchmark_out=/my/out.json'"
            ),
            "QUINTET_DATA=/path/to/data QUINTET_INPUTS=A.mtx,rmat:3:3 quintet_perf "
            "--benchmark_filter='^spmv/|copy'",
        )
