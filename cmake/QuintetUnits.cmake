# Kokkos' headers take a compiler longer than most of the sources that include them: 9 s under nvcc.
# So the sources of a folder are compiled as one unit, and their private names must differ.
include_guard(GLOBAL)

# quintet_add_sources(target [UNIT name] sources...)
# Adds a unit for each top folder among the sources, or one of the given name for all. Sets
# quintet_latest_unit to the last one's path.
function(quintet_add_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" UNIT "")
  set(units "")
  foreach(source IN LISTS given_UNPARSED_ARGUMENTS)
    set(unit ${given_UNIT})
    if(NOT unit)
      string(REGEX MATCH "^[^/.]+" unit "${source}")
    endif()
    cmake_path(GET source EXTENSION LAST_ONLY extension)
    list(APPEND units ${unit}${extension})
    string(APPEND text_${unit}${extension}
      "#include \"${source}\"  // NOLINT(bugprone-suspicious-include)\n#undef QUINTET_INSTANTIATE\n")
  endforeach()
  # The units name their sources by relative paths, so that a compiler cache serves any checkout.
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    # Clang's static analyser enters the included sources of a file with this name.
    set(path "${CMAKE_CURRENT_BINARY_DIR}/${target}.units/UnifiedSource_${unit}")
    set(text "${text_${unit}}")
    file(CONFIGURE OUTPUT "${path}" CONTENT "@text@" @ONLY)
    target_sources(${target} PRIVATE "${path}")
  endforeach()
  set(quintet_latest_unit "${path}" PARENT_SCOPE)
endfunction()

# quintet_add_folders(target [UNIT name] folders...)
# The same for every source in these folders.
function(quintet_add_folders target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" UNIT "")
  set(sources "")
  foreach(folder IN LISTS given_UNPARSED_ARGUMENTS)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
      ${folder}/*.cpp ${folder}/*.cu)
    list(APPEND sources ${found})
  endforeach()
  if(given_UNIT)
    list(APPEND sources UNIT ${given_UNIT})
  endif()
  quintet_add_sources(${target} ${sources})
endfunction()
