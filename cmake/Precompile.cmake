# Shortens a host build, given as -DCMAKE_PROJECT_quintet_INCLUDE=cmake/Precompile.cmake. It takes only
# what a target's files include anyway, so a missing include is still found.

function(quintet_precompile header)
  foreach(target IN LISTS ARGN)
    if(TARGET ${target})
      target_precompile_headers(${target} PRIVATE ${header})
    endif()
  endforeach()
endfunction()

cmake_language(DEFER CALL quintet_precompile <Kokkos_Core.hpp> quintet quintet_cli quintet_perf quintet_tests)
cmake_language(DEFER CALL quintet_precompile <gtest/gtest.h> quintet_plain_tests quintet_tests)
