// Levels that are too high would still solve correctly, so they are checked on their own.
#include <algorithm>

#include "sptrsv/analysis.hpp"
#include "sptrsv/level_sets.hpp"
#include "sptrsv/triangles.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

namespace solving = detail::sptrsv;

/// By index. The rows of one of `blocks` share a level.
std::vector<int> levels_of(const HostMatrix& A, bool is_upper,
                           const std::vector<solving::InBlock>& blocks = {}) {
  const auto flip = [&](std::int64_t row) { return is_upper ? A.rows - 1 - row : row; };
  std::vector<int> levels(A.rows);
  for (std::int64_t first = 0, end = 0; first < A.rows; first = end) {
    end = first + (blocks.empty() ? 1 : blocks[first].size);
    int level = 0;
    for (std::int64_t index = first; index < end; ++index) {
      for (auto k = A.row_offsets[flip(index)]; k < A.row_offsets[flip(index) + 1]; ++k) {
        const std::int64_t other = flip(A.columns[k]);
        if (other < first) level = std::max(level, levels[other] + 1);
      }
    }
    std::fill(levels.begin() + first, levels.begin() + end, level);
  }
  return levels;
}

/// Of the triangle as the plan has it, in which a long row is several.
template <class Exec>
std::vector<int> levels_of(const Exec& exec, const solving::Levelled<int, int>& levelled) {
  const auto& pattern = levelled.triangle.pattern;
  const auto offsets = detail::fetch(exec, pattern.offsets, pattern.rows + 1);
  const auto columns = detail::fetch(exec, pattern.columns, offsets.back());
  const HostMatrix A = {pattern.rows,
                        pattern.rows,
                        {offsets.begin(), offsets.end()},
                        {columns.begin(), columns.end()}};
  if (levelled.blocks == nullptr) return levels_of(A, levelled.triangle.is_upper);
  return levels_of(A, levelled.triangle.is_upper, detail::fetch(exec, levelled.blocks, A.rows));
}

template <class Exec, class Matrix>
solving::Analysis<int, int> analysed(detail::Context<Exec>& context, const Matrix& A,
                                     bool is_upper) {
  return solving::analyse(context, A.pattern, Op::none,
                          is_upper ? Triangle::upper : Triangle::lower,
                          solving::features_of<double>(A, Op::none, Diagonal::stored));
}

QUINTET_SPACE_SUITE(SptrsvLevels);

TYPED_TEST(SptrsvLevels, AreTheLongestChainsOfDependencies) {
  const auto& exec = this->instance;
  std::vector<NamedMatrix> matrices = awkward_triangles();
  matrices.insert(matrices.end(), blocked_triangles().begin(), blocked_triangles().end());
  for (int seed = 0; seed < 30; ++seed) {
    matrices.push_back({detail::concat("seed ", seed), random_triangles(seed)});
  }
  for (const auto& [name, host] : matrices) {
    if (host.rows == 0) continue;
    const auto A = to_device<double>(exec, host);
    const auto arrays = detail::canonical_matrix<TypeParam>(A);
    for (const Backend backend : backends_of<TypeParam>()) {
      for (const bool is_upper : {false, true}) {
        detail::Context<TypeParam> context(exec, backend, std::nullopt, nullptr);
        auto analysis = analysed(context, arrays, is_upper);
        solving::add_levels(context, analysis, device_profile(exec));
        const std::vector<int> expected = levels_of(exec, analysis.levelled);
        EXPECT_TRUE(detail::fetch(exec, analysis.levelled.levels.of_index, std::ssize(expected)) ==
                    expected)
            << name;
        EXPECT_EQ(analysis.features.levels, *std::max_element(expected.begin(), expected.end()) + 1)
            << name;
      }
    }
  }
}

TYPED_TEST(SptrsvLevels, OfAMeshWithSeveralUnknownsAVertexAreAboutThoseOfItsVertices) {
  const auto& exec = this->instance;
  const std::vector<int> of_vertices = levels_of(generate_matrix("grid3d27:6"), false);
  const auto A = to_device<double>(exec, generate_matrix("fem3dof:6"));
  for (const bool is_upper : {false, true}) {
    detail::Context<TypeParam> context(exec, Backend::generic, std::nullopt, nullptr);
    auto analysis = analysed(context, detail::canonical_matrix<TypeParam>(A), is_upper);
    solving::add_levels(context, analysis, device_profile(exec));
    // Row by row there would be three times as many.
    EXPECT_LE(analysis.features.levels, (of_vertices.back() + 1) * 3 / 2);
  }
}

TYPED_TEST(SptrsvLevels, AreAtLeastAsManyAsTheChainsThatRowAnalysisFinds) {
  const auto& exec = this->instance;
  constexpr int side = 64;
  const auto A = to_device<double>(exec, generate_matrix(detail::concat("grid2d5:", side)));
  const auto arrays = detail::canonical_matrix<TypeParam>(A);
  for (const bool is_upper : {false, true}) {
    detail::Context<TypeParam> context(exec, Backend::generic, std::nullopt, nullptr);
    const solving::Features features = analysed(context, arrays, is_upper).features;
    EXPECT_EQ(features.dependencies, 2 * side * (side - 1));
    EXPECT_EQ(features.chain_length, side);
    EXPECT_EQ(features.levels, side);
    EXPECT_EQ(features.sums.long_rows, 0);
  }
}

TYPED_TEST(SptrsvLevels, AreFoundByTeamsThatGiveUpAtOnce) {
  const auto& exec = this->instance;
  const HostMatrix host = generate_matrix("grid2d5:30");
  const auto A = to_device<double>(exec, host);
  detail::Context<TypeParam> context(exec, Backend::generic, std::nullopt, nullptr);
  const solving::Triangular<int, int> triangle = {detail::canonical_matrix<TypeParam>(A).pattern};
  const auto levels = solving::find_level_sets(context, triangle, 1);
  EXPECT_TRUE(detail::fetch(exec, levels.of_index, host.rows) == levels_of(host, false));
}

}  // namespace
}  // namespace quintet::test
