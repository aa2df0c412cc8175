// Seeded problems for voxelisation and convolution.
#pragma once

#include "conv/targets.hpp"

namespace quintet::test {

/// Points that `type` holds exactly, within `radius` of the origin.
PointProblem scattered(const ConvTarget& target, int count, double radius, int channels = 3,
                       PointType type = PointType::float32, std::uint64_t seed = 1);

std::vector<int> random_batches(std::size_t count, const std::vector<int>& choices);

PointProblem random_points(const ConvTarget& target, std::uint64_t seed);

/// Any kind of map, with any epilogue and arrangements.
ConvProblem random_problem(const ConvTarget& target, std::uint64_t seed);

}  // namespace quintet::test
