"""The script as a user runs it."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from markup import number
from test_arithmetic import Benchmarks, document_of

REAL_RESULTS = os.environ.get("QUINTET_RESULTS", "")


def figures(*arguments: Path | str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, Path(__file__).parent, *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")


def cells_of(output: str, title: str, first_cell: str) -> dict[str, str]:
    """One line of the table under that title, by column."""
    section = output.split(f"## {title}\n\n")[1]
    titles, _, *lines = (line[2:-2].split(" | ") for line in section.split("\n\n")[0].splitlines())
    [line] = (line for line in lines if line[0] == first_cell)
    return dict(zip(titles, line, strict=True))


class Program(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name: str, content: str) -> Path:
        (self.folder / name).write_text(content, encoding="utf-8")
        return self.folder / name

    def results(self, benchmarks: Benchmarks, **context: str) -> Path:
        return self.write("results.json", json.dumps(document_of(benchmarks, **context)))

    @unittest.skipUnless(REAL_RESULTS, "$QUINTET_RESULTS is not perf_checks_every_result's JSON")
    def test_every_family_of_a_real_run_is_in_the_tables(self) -> None:
        rows = {
            row["name"]: row for row in json.loads(Path(REAL_RESULTS).read_text())["benchmarks"]
        }
        done = figures(REAL_RESULTS)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        # fem3dof:4 has 192 rows and 9000 entries, and its triangle 4596. Its square has 24696.
        csr = 12 * 9000 + 4 * 193
        for title, name, floor in (
            ("SpMV", "spmv/fem3dof:4", csr + 16 * 192),
            ("Triangular solve", "sptrsv/fem3dof:4", 12 * 4596 + 4 * 193 + 16 * 192),
            (
                "Block solve, LayoutRight",
                "sptrsm_32_right/fem3dof:4",
                12 * 4596 + 4 * 193 + 512 * 192,
            ),
            ("SpGEMM", "spgemm/fem3dof:4", 2 * csr + 12 * 24696 + 4 * 193),
            ("SpGEMM, new values", "spgemm_reuse/fem3dof:4", 2 * csr + 12 * 24696 + 4 * 193),
            ("SpMSpV", "spmspv/fem3dof:4", 12 * (9000 + 2 * 192)),
            ("BFS", "bfs/fem3dof:4", 8 * 192),
            ("Convolution", "conv/cube:100:fp32:32", 4 * (2 * 100 * 32 + 27 * 32 * 32 + 524)),
        ):
            with self.subTest(title):
                ours, input_name = rows[name + "/quintet"], name.split("/")[1]
                self.assertEqual(ours["floor_bytes"], floor)
                speed = cells_of(done.stdout, f"{title}: speed", input_name)
                self.assertEqual(speed["Quintet"].split(" / ")[-1], number(ours["median_us"]))
                self.assertTrue(ours["label"].startswith(speed["Choice"].split(" / ")[-1]))
                model = cells_of(done.stdout, f"{title}: predicted and measured", input_name)
                predicted = model["Predicted, us"].split(" / ")[-1]
                self.assertEqual(predicted, number(ours["predicted_us"]))
        solve = cells_of(done.stdout, "PCG with set-up: speed", "fem3dof:4")
        self.assertGreater(int(solve["Iterations"]), 1)
        cost = cells_of(done.stdout, "BFS: floor, plan and memory", "rmat:9:8")
        self.assertEqual(cost["Plan, us"], number(rows["bfs_plan/rmat:9:8/quintet"]["median_us"]))
        self.assertEqual(cells_of(done.stdout, "BFS: speed", "fem3dof:4")["Levels"], "4")
        self.assertEqual(cells_of(done.stdout, "Kernel map: speed", "cube:100")["Pairs"], "524")
        self.assertIn(
            "level_bands", cells_of(done.stdout, "Triangular solve: algorithms", "rmat:9:8")
        )
        self.assertIn("`QUINTET_", done.stdout)

    def test_a_page_keeps_its_prose_and_names_stay_text(self) -> None:
        name, device = "a|<b>$x^$_*", r"<i>$\bad$ & co"
        results = self.results(
            {
                "copy/1GiB/device": {"median_us": 1, "floor_bytes": 100},
                f"spmv/{name}/quintet": {"median_us": 4, "floor_bytes": 200, "predicted_us": 5},
                f"spmv/{name}/kokkos_kernels": 2,
            },
            device=device,
        )
        before = "Prose\n<!-- gpu-spmv-speed -->\n"
        after = "<!-- /gpu-spmv-speed -->\n<!-- gpu-bfs-speed -->\nKept\n<!-- /gpu-bfs-speed -->\n"
        page = self.write("page.md", f"{before}Stale\n{after}")
        written = []
        for _ in range(2):
            done = figures(results, "--update", page)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertIn("no page has a region for gpu-summary", done.stderr)
            written.append({path: path.read_bytes() for path in self.folder.rglob("*.*")})
        self.assertEqual(*written)
        content = page.read_text(encoding="utf-8")
        self.assertTrue(content.startswith(before) and content.endswith(after))
        self.assertNotIn("Stale", content)
        self.assertIn(r"| a\|&lt;b&gt;\$x^\$\_\* | 4.00 | 2.00 | 0.50x |", content)
        for plot, words in {"floor": name, "speed-up": "0.50x", "model": "error 25%"}.items():
            svg = ElementTree.parse(self.folder / "figures" / f"gpu-{plot}.svg")
            shown = "".join(svg.getroot().itertext())
            self.assertIn(words, shown)
            self.assertIn(device, shown)

    def test_each_page_gets_its_own_regions(self) -> None:
        results = self.results({"spmv/A/quintet": 4, "spmv/A/kokkos_kernels": 2})
        summary = self.write("summary.md", "<!-- gpu-summary -->\n<!-- /gpu-summary -->\n")
        (self.folder / "more").mkdir()
        tables = self.write("more/all.md", "<!-- gpu-spmv-speed -->\n<!-- /gpu-spmv-speed -->\n")
        done = figures(results, "--update", summary, "--update", tables)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("gpu-summary", done.stderr)
        self.assertNotIn("gpu-spmv-speed", done.stderr)
        self.assertIn("| SpMV |", summary.read_text(encoding="utf-8"))
        self.assertNotIn("| A |", summary.read_text(encoding="utf-8"))
        self.assertIn("| A | 4.00 | 2.00 | 0.50x |", tables.read_text(encoding="utf-8"))
        self.assertEqual({svg.parent.parent for svg in self.folder.rglob("*.svg")}, {self.folder})

    def test_new_results_leave_other_operations_standing_with_their_own_runs(self) -> None:
        page = self.write("page.md", "<!-- gpu-summary -->\n<!-- /gpu-summary -->\n")
        old = {"sptrsv/A/quintet": 1, "sptrsv/A/cusparse_spsv": 9}
        old |= {"spgemm/A/quintet": 2, "spgemm/A/cusparse_alg1": 6}
        new = {"sptrsv/M/quintet": 2, "sptrsv/M/cusparse_spsv": 9}
        new["sptrsv/M/cusparse_spsv_alg2"] = 4
        for times, version in (old, "1.0.0"), (new, "2.0.0"):
            results = self.results(times, cusparse=version, mesh_set="M/")
            self.assertEqual(figures(results, "--update", page).returncode, 0)
        content = page.read_text(encoding="utf-8")
        self.assertIn(
            "solve | Mesh set | cuSPARSE | 1 | 2.00x | 2.00x | 2.00x | - | - | 1 |", content
        )
        self.assertIn(
            "SpGEMM | Generated | cuSPARSE | 1 | 3.00x | 3.00x | 3.00x | - | - | 2 |", content
        )
        self.assertIn("1. On A card, cuSPARSE 2.0.0", content)
        self.assertIn("2. On A card, cuSPARSE 1.0.0", content)
        svg = ElementTree.parse(self.folder / "figures" / "gpu-speed-up.svg")
        shown = "".join(svg.getroot().itertext())
        self.assertIn("2.00xTriangular solvecuSPARSE 2.0.0", shown)
        self.assertIn("3.00xSpGEMMcuSPARSE 1.0.0", shown)
        self.assertNotIn("9.00x", content + shown)

        page.write_text(content.replace("3.00x |", "fast |"), encoding="utf-8")
        self.assertIn("damaged line: SpGEMM", figures(results, "--update", page).stderr)

    def test_a_bad_page_leaves_the_others_as_they_are(self) -> None:
        results = self.results({"spmv/A/quintet": 4, "spmv/A/kokkos_kernels": 2})
        content = "<!-- gpu-summary -->\nOld\n<!-- /gpu-summary -->\n"
        good = self.write("good.md", content)
        for bad in self.write("unclosed.md", "<!-- gpu-spmv-speed -->\n"), self.folder / "no.md":
            with self.subTest(bad.name):
                done = figures(results, "--update", good, "--update", bad)
                self.assertEqual(done.returncode, 1)
                self.assertIn(bad.name, done.stderr)
                self.assertEqual(good.read_text(), content)
                self.assertFalse((self.folder / "figures").exists())

    def test_failures_and_strangers_show(self) -> None:
        unfit = {"error_occurred": True, "error_message": "not applicable: it is not square"}
        done = figures(
            self.results(
                {
                    "sptrsv/A/quintet": {"error_occurred": True, "error_message": "wrong result"},
                    "sptrsv/A/cusparse_spsv": 2,
                    "sptrsv/A/stranger": 2,
                    "sptrsv/B/quintet": unfit,
                }
            )
        )
        self.assertIn("| A | failed | 2.00 |", done.stdout)
        self.assertIn("**Failed** (wrong result): sptrsv/A/quintet", done.stdout)
        self.assertIn("Left out (it is not square): B", done.stdout)
        self.assertIn("in no table: 1, first sptrsv/A/stranger", done.stderr)

    def test_bad_input_gets_one_line(self) -> None:
        good = self.results({"spmv/A/quintet": 1})
        other = self.write("b.json", json.dumps(document_of({"bfs/A/quintet": 1}, device="B")))
        unclosed = self.write("page.md", "<!-- gpu-summary -->\nProse\n")
        cases: dict[str, list[Path | str]] = {
            "No such file": [self.folder / "absent.json"],
            "is not JSON": [self.write("cut.json", '{"context": {')],
            "is not from quintet_perf": [self.write("list.json", "[1]")],
            "it has no 'command'": [self.write("gb.json", '{"context": {}, "benchmarks": []}')],
            "has no benchmarks": [self.write("none.json", json.dumps(document_of({})))],
            "one GPU and one CPU": [good, other, "--update", unclosed],
            "<!-- /gpu-summary -->": [good, "--update", unclosed],
        }
        for message, arguments in cases.items():
            with self.subTest(message):
                done = figures(*arguments)
                self.assertEqual((done.returncode, done.stdout), (1, ""))
                [line] = done.stderr.splitlines()
                self.assertIn(message, line)
        self.assertEqual(unclosed.read_text(), "<!-- gpu-summary -->\nProse\n")
