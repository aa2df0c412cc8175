"""The voxeliser."""

from collections.abc import Sequence

import torch

from .. import _core
from .sites import stream_of, to_dlpack


class PointToVoxel:
    """Groups points by voxel. The voxels, and the points of each, are in order of appearance."""

    def __init__(
        self,
        vsize_xyz: Sequence[float],
        coors_range_xyz: Sequence[float],
        num_point_features: int,
        max_num_voxels: int,
        max_num_points_per_voxel: int,
        device: torch.device | None = None,
    ) -> None:
        self._size = [float(edge) for edge in vsize_xyz]
        self._low = [float(bound) for bound in coors_range_xyz[:3]]
        self._high = [float(bound) for bound in coors_range_xyz[3:]]
        axes = zip(self._low, self._high, self._size, strict=True)
        self.grid_size = [round((high - low) / edge) for low, high, edge in axes][::-1]
        self.num_point_features = num_point_features
        self.max_num_voxels = max_num_voxels
        self.max_num_points_per_voxel = max_num_points_per_voxel

    def __call__(
        self, pc: torch.Tensor, clear_voxels: bool = True, empty_mean: bool = False
    ) -> tuple[torch.Tensor, ...]:
        """The points by voxel and slot, the voxels as z, y and x, and the points in each."""
        return self.generate_voxel_with_id(pc, clear_voxels, empty_mean)[:3]

    @torch.no_grad()
    def generate_voxel_with_id(
        self, pc: torch.Tensor, clear_voxels: bool = True, empty_mean: bool = False
    ) -> tuple[torch.Tensor, ...]:
        """The same, and then each point's voxel, or -1."""
        if pc.dim() != 2 or pc.shape[1] != self.num_point_features:
            raise _core.ShapeError(
                f"points of {tuple(pc.shape)} must have {self.num_point_features} columns"
            )
        found = _core.find_voxels(
            stream_of(pc), to_dlpack(pc[:, :3]), self._size, self._low, self._high
        )
        count = min(found.size, self.max_num_voxels)
        slots = self.max_num_points_per_voxel
        voxels = pc.new_zeros(count, slots, pc.shape[1])
        if count == 0:
            none = pc.new_zeros(0, 3, dtype=torch.int32)
            return voxels, none, none[:, 0], pc.new_full((len(pc),), -1, dtype=torch.int64)

        device = pc.device.index or 0
        rows = found.row_of_point(device).long()
        sorted_rows, points = rows.sort(stable=True)
        starts = torch.searchsorted(sorted_rows, torch.arange(found.size + 1, device=pc.device))
        kept = points[starts[:-1]].argsort()[:count]
        sizes = starts.diff()[kept].clamp(max=slots)
        numbers = torch.arange(slots, device=pc.device)
        is_used = (numbers < sizes[:, None])[:, :, None]
        voxels = pc[points[(starts[kept, None] + numbers).clamp(max=len(pc) - 1)]].where(
            is_used, voxels
        )
        if empty_mean:
            voxels = voxels.where(is_used, voxels.sum(1, keepdim=True) / sizes[:, None, None])
        # The last element serves the points that were left out.
        new_rows = rows.new_full((found.size + 1,), -1)
        new_rows[kept] = torch.arange(count, device=pc.device)
        return voxels, found.rows(device)[kept, 1:].flip(1), sizes.int(), new_rows[rows]


def gather_features_by_pc_voxel_id(
    seg_res_features: torch.Tensor, pc_voxel_id: torch.Tensor, invalid_value: float = 0
) -> torch.Tensor:
    """Each point's row of the voxels' features, or `invalid_value` where it has no voxel."""
    invalid = seg_res_features.new_full((1, *seg_res_features.shape[1:]), invalid_value)
    return torch.cat((seg_res_features, invalid))[pc_voxel_id.to(seg_res_features.device)]
