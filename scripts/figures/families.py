"""Which benchmarks make a family, and who its peers are."""

from dataclasses import dataclass, field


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


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    peers: tuple[Peer, ...] = ()
    facts: dict[str, str] = field(default_factory=dict)  # the titles of counters to show
    variants: dict[str, str] = field(default_factory=lambda: {"": ""})  # titles, by suffix
    note: str = ""

    @property
    def operations(self) -> dict[str, str]:
        """Their titles, by name."""
        return {
            self.name + suffix: f"{self.title}, {title}" if title else self.title
            for suffix, title in self.variants.items()
        }


CUSPARSE = Peer("cuSPARSE", "cusparse")
KOKKOS_KERNELS = Peer("Kokkos Kernels", "kokkos_kernels")
GRAPHBLAS = Peer("GraphBLAS", "graphblas")

FAMILIES = (
    Family(
        "spmv",
        "SpMV",
        (
            Peer("cuSPARSE CSR", "cusparse_csr"),
            Peer("cuSPARSE SELL", "cusparse_sell", needs_conversion=True),
            KOKKOS_KERNELS,
        ),
    ),
    Family("sptrsv", "Triangular solve", (CUSPARSE, KOKKOS_KERNELS), {"levels": "Levels"}),
    Family(
        "spgemm",
        "SpGEMM",
        (CUSPARSE, Peer("Kokkos Kernels", "kokkos_kernels", against="quintet_own_workspace")),
        note="Kokkos Kernels allocates its workspace, so it is compared with `Own workspace`.",
    ),
    Family("spgemm_reuse", "SpGEMM, new values", (CUSPARSE,)),
    Family(
        "spmspv",
        "SpMSpV",
        (Peer("cuSPARSE SpMV", "cusparse", operation="spmv"), GRAPHBLAS),
        variants={f"_1e-{n}": f"density 1e-{n}" for n in (4, 3, 2, 1)} | {"": "full x"},
    ),
    Family("bfs", "BFS", (GRAPHBLAS,), {"levels": "Levels"}),
    Family("conv_map", "Kernel map", facts={"pairs": "Pairs"}),
    Family("conv", "Convolution", facts={"error": "Error"}),
    Family("pcg", "PCG iteration", (CUSPARSE,)),
)

# Quintet's implementations that force no algorithm.
MODES = {
    "quintet_autotune": "Autotuned",
    "quintet_one_shot": "One shot",
    "quintet_deterministic": "Deterministic",
    "quintet_allocating": "Allocating",
}
MODES_BESIDE_PEERS = {"quintet_own_workspace": "Own workspace", "quintet_parents": "With parents"}
