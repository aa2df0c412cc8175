"""The arithmetic: one operation on one input, and the sets that inputs are averaged in."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from families import Family, Peer
from results import Device, Measurement

REAL_SET_ENTRIES = 100_000
REAL_SET = "Real set"
SMALLER_FILES = "Smaller files"
MESH_SET = "Mesh set"
SET_ORDER = ("Large set", "Product set", "Generated", MESH_SET, REAL_SET, SMALLER_FILES)


def kind_of(name: str) -> str:
    """Of the set with that title."""
    if name == MESH_SET:
        return "Meshes"
    is_real = name in (REAL_SET, SMALLER_FILES) or name.startswith(("kitti", "nuscenes"))
    return "Real inputs" if is_real else "Generated inputs"


def ratio(top: float | None, bottom: float | None) -> float | None:
    return None if top is None or not bottom else top / bottom


def geometric_mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value]
    return statistics.geometric_mean(known) if known else None


def fastest(measurements: Iterable[Measurement]) -> Measurement | None:
    """One without a time, if none has any."""
    return min(measurements, key=lambda one: one.time or math.inf, default=None)


@dataclass
class Case:
    device: Device
    family: Family
    operation: str
    input: str

    def measured(self, operation: str = "") -> dict[str, Measurement]:
        return self.device.measured.get(operation or self.operation, {}).get(self.input, {})

    def fact(self, counter: str, implementation: str = "quintet") -> float | None:
        one = self.measured().get(implementation)
        return one.counters.get(counter) if one else None

    def time(self, implementation: str = "quintet") -> float | None:
        return self.fact("median_us", implementation)

    def peers(self) -> list[Peer]:
        separate = self.device.separate_times.get(self.operation, {})
        return [*self.family.peers, *map(Peer, separate)]

    def best_of(self, peer: Peer, operation: str = "") -> Measurement | None:
        variants = self.measured(operation or peer.operation).items()
        return fastest(one for name, one in variants if name.startswith(peer.prefix))

    def peer_time(self, peer: Peer) -> float | None:
        if peer.is_separate:
            return self.device.separate_times[self.operation][peer.title].get(self.input)
        best = self.best_of(peer)
        return best.time if best else None

    def speed_up_over(self, peer: Peer) -> float | None:
        return ratio(self.peer_time(peer), self.time(peer.against))

    def closest_peer(self, with_separate: bool = True) -> Peer | None:
        """One that cannot be compared goes first, so that no speed-up leaves it out."""
        timed = [peer for peer in self.peers() if self.peer_time(peer)]
        counted = [peer for peer in timed if with_separate or not peer.is_separate]
        return min(counted, key=lambda peer: self.speed_up_over(peer) or 0, default=None)

    def speed_up(self, with_separate: bool = True) -> float | None:
        peer = self.closest_peer(with_separate)
        return self.speed_up_over(peer) if peer else None

    def generic_speed_up(self) -> float | None:
        """Over Kokkos Kernels."""
        peer = next((peer for peer in self.family.peers if peer.prefix == "kokkos_kernels"), None)
        return ratio(self.peer_time(peer), self.time("quintet_generic")) if peer else None

    def floor_share(self) -> float | None:
        ours = self.measured().get("quintet")
        speed = self.device.copy_bytes_per_us(ours.run) if ours else None
        return ratio(ratio(self.fact("floor_bytes"), speed), self.time())

    def plan_time(self, peer: Peer | None = None) -> float | None:
        operation = self.family.name + "_plan"
        plan = self.best_of(peer, operation) if peer else self.measured(operation).get("quintet")
        return plan.time if plan else None

    def calls_to_repay(self) -> float | None:
        """Against the fastest peer that takes CSR, whose own set-up is taken as free."""
        plan, ours = self.plan_time(), self.time()
        times = (self.peer_time(peer) for peer in self.peers() if not peer.needs_conversion)
        theirs = min(filter(None, times), default=None)
        if not (plan and ours and theirs):
            return None
        return math.ceil(plan / (theirs - ours)) if theirs > ours else math.inf

    def model_error(self) -> float | None:
        share = ratio(self.fact("predicted_us"), self.time())
        return share - 1 if share else None

    def forced(self, automatic: str) -> dict[str, Measurement]:
        """Each algorithm at its best parameters, where it took the work that was forced on it."""
        runs: dict[str, list[Measurement]] = {}
        for name, one in self.measured().items():
            if one.algorithm and f"{name}_".startswith(f"{automatic}_{one.algorithm}_"):
                runs.setdefault(one.algorithm, []).append(one)
        return {algorithm: best for algorithm, own in runs.items() if (best := fastest(own))}

    def time_beside_forced(self, automatic: str) -> float | None:
        """The automatic choice's, if possible in the same run as the best forced algorithm."""
        best = fastest(self.forced(automatic).values())
        beside = best and best.run.measurements.get(best.name._replace(implementation=automatic))
        return beside.time if beside else self.time(automatic)

    def over_best_forced(self, automatic: str) -> float | None:
        best = fastest(self.forced(automatic).values())
        return ratio(self.time_beside_forced(automatic), best.time) if best else None

    def set_title(self) -> str:
        if self.family.name in ("conv", "conv_backward"):
            return self.input.rpartition(":")[0]  # a cloud and a type
        if self.family.name in ("conv_map", "voxelize", "network"):
            return "Clouds"
        if self.device.is_listed("mesh_set", self.input):
            return MESH_SET
        if self.device.is_listed("files", self.input):
            entries = (
                one.counters.get("input_entries", 0)
                for inputs in self.device.measured.values()
                for one in inputs.get(self.input, {}).values()
            )
            return REAL_SET if max(entries) > REAL_SET_ENTRIES else SMALLER_FILES
        is_product = self.family.name.startswith(("spgemm", "triangles"))
        own_set = "product_set" if is_product else "large_set"
        is_listed = self.device.is_listed(own_set, self.input)
        return own_set.replace("_", " ").capitalize() if is_listed else "Generated"


Row = list[Case]  # one input, in each of the family's operations that were run


def rows_of(device: Device, family: Family) -> list[Row]:
    operations = [name for name in family.operations if name in device.measured]
    if not operations and family.name + "_plan" in device.measured:
        operations = [family.name]
    sources = (*operations, family.name + "_plan")
    inputs = dict.fromkeys(name for one in sources for name in device.measured.get(one, {}))
    return [[Case(device, family, one, name) for one in operations] for name in inputs]


def sets_of(rows: list[Row]) -> dict[str, list[Row]]:
    sets: dict[str, list[Row]] = {title: [] for title in SET_ORDER}
    for row in rows:
        sets.setdefault(row[0].set_title(), []).append(row)
    return {title: members for title, members in sets.items() if members}


def judged(rows: list[Row]) -> list[Case]:
    """The smaller files count only where there is nothing else."""
    sets = sets_of(rows)
    kept = [row for title, own in sets.items() if title != SMALLER_FILES for row in own]
    return [case for row in kept or rows for case in row]


def median_model_error(cases: Iterable[Case]) -> float | None:
    errors = [abs(error) for case in cases if (error := case.model_error()) is not None]
    return statistics.median(errors) if errors else None
