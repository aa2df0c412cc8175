list(JOIN quintet_spaces ", " quintet_space_arguments)
configure_file(../cmake/config.hpp.in "${PROJECT_BINARY_DIR}/include/quintet/config.hpp")

set(macros "")
quintet_append_for_each(macros SPACE quintet_spaces)
quintet_append_for_each(macros SPACE_ORDINAL_OFFSET quintet_spaces quintet_ordinals quintet_offsets)
quintet_append_for_each(macros SPACE_SCALAR_ORDINAL_OFFSET
  quintet_spaces quintet_scalars quintet_ordinals quintet_offsets)
file(CONFIGURE OUTPUT generated/instances.hpp CONTENT "#pragma once\n@macros@" @ONLY)

# The shipped profiles are compiled in, so that no file has to be found at run time.
file(READ ../profiles/h100.json gpu_profile)
file(READ ../profiles/cpu.json cpu_profile)
# Without their spacing, since a compiler need not take a string of more than 65,536 characters.
foreach(text gpu_profile cpu_profile)
  string(REGEX REPLACE "\n +" "" ${text} "${${text}}")
  string(REPLACE "\": " "\":" ${text} "${${text}}")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../profiles/h100.json ../profiles/cpu.json)
configure_file(model/shipped_profiles.hpp.in generated/shipped_profiles.hpp @ONLY)

# The internal headers, for the library and its tests.
add_library(quintet_internals INTERFACE)
target_include_directories(quintet_internals INTERFACE
  "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/generated")

# The part with no Kokkos in it, which a GPU build leaves to the plain host compiler.
add_library(quintet_plain OBJECT
  bfs/model/decision.cpp
  bfs/model/work.cpp
  bfs/options.cpp
  conv/geometry.cpp
  conv/model/decision.cpp
  conv/model/explain.cpp
  conv/model/grouping.cpp
  conv/model/saved_choice.cpp
  conv/model/work.cpp
  conv/options.cpp
  core/aliasing.cpp
  core/graph_recipe.cpp
  core/options.cpp
  core/report.cpp
  core/workspace.cpp
  io/cloud_generators.cpp
  io/cloud_npy.cpp
  io/cloud_pcd.cpp
  io/cloud_ply.cpp
  io/cloud_raw.cpp
  io/cloud_reader.cpp
  io/cloud_text.cpp
  io/cloud_writer.cpp
  io/column_names.cpp
  io/generators.cpp
  io/host_data.cpp
  io/input.cpp
  io/line_reader.cpp
  io/market_header.cpp
  io/market_reader.cpp
  io/market_writer.cpp
  io/output_file.cpp
  io/text.cpp
  model/calibration.cpp
  model/fit.cpp
  model/host_properties.cpp
  model/json_file.cpp
  model/json_syntax.cpp
  model/partition.cpp
  model/predict.cpp
  model/profile.cpp
  model/profile_file.cpp
  model/rank.cpp
  model/tuning.cpp
  spgemm/model/candidates.cpp
  spgemm/model/decision.cpp
  spgemm/model/experiments.cpp
  spgemm/model/explain.cpp
  spgemm/model/search.cpp
  spgemm/model/shapes.cpp
  spgemm/model/work.cpp
  spgemm/options.cpp
  spmspv/model/decision.cpp
  spmspv/model/work.cpp
  spmspv/options.cpp
  spmv/model/candidates.cpp
  spmv/model/choice.cpp
  spmv/model/decision.cpp
  spmv/model/experiments.cpp
  spmv/model/explain.cpp
  spmv/model/features.cpp
  spmv/model/partitioning.cpp
  spmv/model/saved_choice.cpp
  spmv/model/work.cpp
  spmv/options.cpp
  sptrsv/model/decision.cpp
  sptrsv/model/experiments.cpp
  sptrsv/model/features.cpp
  sptrsv/model/work.cpp
  sptrsv/options.cpp)
target_include_directories(quintet_plain PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(quintet_plain PRIVATE
  quintet_internals LibArchive::LibArchive nlohmann_json::nlohmann_json)
set_target_properties(quintet_plain PROPERTIES POSITION_INDEPENDENT_CODE ON)
quintet_enable_warnings(quintet_plain)
quintet_compile_for_host(quintet_plain)

add_library(quintet
  $<TARGET_OBJECTS:quintet_plain>
  bfs/graph.cpp
  bfs/plan.cpp
  bfs/searcher.cpp
  calibrate.cpp
  conv/calibration.cpp
  conv/layer.cpp
  conv/map.cpp
  conv/product.cpp
  conv/segments.cpp
  conv/voxel_set.cpp
  core/device.cpp
  core/sort.cpp
  core/synthetic.cpp
  core/tile_survey.cpp
  core/tiling.cpp
  core/transpose.cpp
  core/transpose_plan.cpp
  core/validate.cpp
  spgemm/analysis.cpp
  spgemm/launches.cpp
  spgemm/plan.cpp
  spmspv/forms.cpp
  spmspv/plan.cpp
  spmspv/product.cpp
  spmv/analysis.cpp
  spmv/formats/column_panels.cpp
  spmv/formats/coo.cpp
  spmv/formats/csr_vector.cpp
  spmv/formats/ell.cpp
  spmv/formats/merge_path.cpp
  spmv/formats/partitioned.cpp
  spmv/formats/slice_encoding.cpp
  spmv/formats/slice_survey.cpp
  spmv/formats/sliced_ell.cpp
  spmv/locality.cpp
  spmv/plan.cpp
  spmv/synthetic.cpp
  sptrsv/analysis.cpp
  sptrsv/level_schedule.cpp
  sptrsv/plan.cpp
  sptrsv/row_schedule.cpp
  sptrsv/slicing.cpp
  sptrsv/synthetic.cpp)
if(TARGET quintet_cuda)
  target_sources(quintet PRIVATE core/device_cuda.cpp $<TARGET_OBJECTS:quintet_cuda>)
  target_link_libraries(quintet PRIVATE $<LINK_ONLY:CUDA::cublas>)
  # Kokkos brings the CUDA runtime; a second copy must not come with these objects.
  set_target_properties(quintet PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None)
endif()
if(Kokkos::HIP IN_LIST quintet_spaces)
  target_sources(quintet PRIVATE core/device_hip.cpp)
endif()
add_library(quintet::quintet ALIAS quintet)
target_include_directories(quintet PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")
target_compile_features(quintet PUBLIC cxx_std_20)
target_link_libraries(quintet PUBLIC quintet::kokkos
  PRIVATE $<BUILD_INTERFACE:quintet_internals> LibArchive::LibArchive)
set_target_properties(quintet PROPERTIES
  POSITION_INDEPENDENT_CODE ON VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH_USE_LINK_PATH ON
  DEFINE_SYMBOL "")  # so that a static and a shared build have the same objects
quintet_enable_warnings(quintet)
