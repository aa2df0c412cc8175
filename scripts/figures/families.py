"""Which benchmarks make a family, and who its peers are."""

from dataclasses import dataclass, field

SEPARATE_MARK = "†"
SEPARATE_NOTE = (
    f"{SEPARATE_MARK} Measured separately, in its own program on the same kind of card."
)


@dataclass(frozen=True)
class Peer:
    """It counts with the fastest of its implementations."""

    title: str
    prefix: str = ""  # of their names; empty for a peer that ran as a program of its own
    operation: str = ""  # where that is not the family's
    against: str = "quintet"
    needs_conversion: bool = False  # which is not timed

    @property
    def is_separate(self) -> bool:
        return not self.prefix

    @property
    def marked_title(self) -> str:
        return self.title + (SEPARATE_MARK if self.is_separate else "")


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    peers: tuple[Peer, ...] = ()
    facts: dict[str, str] = field(default_factory=dict)  # the titles of counters to show
    variants: dict[str, str] = field(default_factory=lambda: {"": ""})  # titles, by suffix
    note: str = ""
    stem: str = ""  # of its operations' names, where that is not its own

    @property
    def operations(self) -> dict[str, str]:
        """Their titles, by name."""
        return {
            (self.stem or self.name) + suffix: f"{self.title}, {title}" if title else self.title
            for suffix, title in self.variants.items()
        }


CUSPARSE = Peer("cuSPARSE", "cusparse")
KOKKOS_KERNELS = Peer("Kokkos Kernels", "kokkos_kernels")
MKL = Peer("MKL", "mkl")
SPGEMM_PEERS = (
    CUSPARSE,
    Peer("Kokkos Kernels", "kokkos_kernels", against="quintet_own_workspace"),
    MKL,
)
SPGEMM_NOTE = "Kokkos Kernels allocates its workspace, so it is compared with `Own workspace`."
GRAPHBLAS = Peer("GraphBLAS", "graphblas")
DENSE_PRODUCT = Peer("cuSPARSE SpMV", "cusparse", operation="spmv")

SPMV_PEERS = (
    Peer("cuSPARSE CSR", "cusparse_csr"),
    *(
        Peer(f"cuSPARSE {name}", f"cusparse_{name.lower()}", needs_conversion=True)
        for name in ("COO", "SELL", "BSR")
    ),
    KOKKOS_KERNELS,
    MKL,
)
GALERKIN_STEPS = {"_ap": "A by P", "_rap": "R by AP"}
LAYOUTS = {"left": "LayoutLeft", "right": "LayoutRight"}


def block_families(stem: str, title: str) -> tuple[Family, ...]:
    """One for each layout, with a variant for each number of columns."""
    return tuple(
        Family(
            f"{stem}_{side}",
            f"{title}, {layout}",
            (CUSPARSE, KOKKOS_KERNELS, MKL),
            variants={f"_{2**n}_{side}": f"{2**n} columns" for n in range(1, 8)},
            stem=stem,
        )
        for side, layout in LAYOUTS.items()
    )


def in_double(operation: str) -> Peer:
    return Peer("cuSPARSE in double", "cusparse", operation=operation)


FAMILIES = (
    Family("spmv", "SpMV", SPMV_PEERS),
    Family("spmv_symmetric", "SpMV, symmetric values", SPMV_PEERS),
    Family("spmv_bsr", "SpMV from block CSR", SPMV_PEERS),
    Family(
        "spmv_float32",
        "SpMV, float storage",
        (in_double("spmv"), Peer("cuSPARSE mixed", "cusparse")),
    ),
    Family("spmv_once", "One-shot SpMV", (CUSPARSE, KOKKOS_KERNELS)),
    Family("spmv_once_transposed", "One-shot SpMV, transposed", (CUSPARSE, KOKKOS_KERNELS)),
    *block_families("spmm", "SpMM"),
    Family("sptrsv", "Triangular solve", (CUSPARSE, KOKKOS_KERNELS, MKL), {"levels": "Levels"}),
    Family("sptrsv_float32", "Triangular solve, float storage", (in_double("sptrsv"),)),
    Family("sptrsv_update", "Triangular solve, new values", (CUSPARSE,)),
    *block_families("sptrsm", "Block solve"),
    Family("ilu0", "ILU(0)", (CUSPARSE, KOKKOS_KERNELS, MKL)),
    Family("ilu0_plan", "ILU(0) with analysis", (CUSPARSE, KOKKOS_KERNELS)),
    Family("ilu_apply", "ILU(0) solves", (CUSPARSE,)),
    Family("gauss_seidel", "Gauss-Seidel sweep", (CUSPARSE,)),
    Family("pcg", "PCG iteration", (CUSPARSE,)),
    Family("pcg_solve", "PCG with set-up", (CUSPARSE,), {"iterations_taken": "Iterations"}),
    Family("spgemm", "SpGEMM", SPGEMM_PEERS, note=SPGEMM_NOTE),
    Family("spgemm_reuse", "SpGEMM, new values", (CUSPARSE, MKL)),
    Family(
        "spgemm_factors",
        "SpGEMM",
        SPGEMM_PEERS,
        variants=GALERKIN_STEPS,
        note=SPGEMM_NOTE,
        stem="spgemm",
    ),
    Family(
        "spgemm_factors_reuse",
        "SpGEMM, new values",
        (CUSPARSE, MKL),
        variants={f"{suffix}_reuse": title for suffix, title in GALERKIN_STEPS.items()},
        stem="spgemm",
    ),
    Family("galerkin", "Triple product", (CUSPARSE,)),
    Family("galerkin_reuse", "Triple product, new values", (CUSPARSE,)),
    Family("transpose", "Transpose", (CUSPARSE,)),
    Family("add", "Sum", (CUSPARSE,)),
    Family("assembly", "Assembly", (CUSPARSE,)),
    Family("amg_setup", "Multigrid set-up", (CUSPARSE,), {"levels": "Levels"}),
    Family("amg_refresh", "Multigrid refresh", (CUSPARSE,)),
    Family("amg_solve", "Multigrid solve", (CUSPARSE,), {"iterations_taken": "Iterations"}),
    Family(
        "spmspv",
        "SpMSpV",
        (DENSE_PRODUCT, GRAPHBLAS),
        variants={f"_1e-{n}": f"density 1e-{n}" for n in (4, 3, 2, 1)} | {"": "full x"},
    ),
    Family(
        "spmspv_enqueue",
        "Enqueued SpMSpV",
        (DENSE_PRODUCT,),
        variants={f"_1e-{n}": f"density 1e-{n}" for n in (4, 3, 2, 1)},
    ),
    Family(
        "spmspv_clustered",
        "SpMSpV",
        (DENSE_PRODUCT, GRAPHBLAS),
        variants={
            "_frontier": "a frontier",
            "_runs": "a tenth in runs",
            "_half_runs": "a half in runs",
        },
        stem="spmspv",
    ),
    Family("triangles", "Triangles", (Peer("Our unmasked product", "quintet_unmasked"),)),
    Family("bfs", "BFS", (GRAPHBLAS,), {"levels": "Levels"}),
    Family("conv_map", "Kernel map", facts={"pairs": "Pairs"}),
    Family("conv", "Convolution", facts={"error": "Error"}),
    Family("conv_backward", "Convolution, both gradients"),
    Family("voxelize", "Voxelising", facts={"rows": "Voxels"}),
    Family("network", "MinkUNet42", facts={"slowest_share": "Slowest frame", "error": "Error"}),
)
TITLES = {name: title for family in FAMILIES for name, title in family.operations.items()}

# Quintet's implementations that force no algorithm, and what a one-shot solve is judged by.
MODES = {
    "quintet_autotune": "Autotuned",
    "quintet_one_shot": "One shot",
    "cpu_core": "One CPU core",
    "quintet_float32": "Float storage",
    "quintet_deterministic": "Deterministic",
    "quintet_allocating": "Allocating",
    "quintet_unrecorded": "Unrecorded",
}
MODES_BESIDE_PEERS = {
    "quintet_ic0": "With IC(0)",
    "quintet_in_place": "With no copy",
    "quintet_own_workspace": "Own workspace",
    "quintet_parents": "With parents",
    "quintet_each": "64 at once",
}
