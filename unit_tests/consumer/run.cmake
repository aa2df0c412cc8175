# Installs the build and moves the install, then builds and runs the examples against it.
file(REMOVE_RECURSE "${folder}")
function(step)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()
step("${CMAKE_COMMAND}" --install "${build}" --prefix "${folder}/first")
file(RENAME "${folder}/first" "${folder}/install")
step("${CMAKE_COMMAND}" -S "${source}/examples" -B "${folder}/build" -G "${generator}"
  "-DCMAKE_PREFIX_PATH=${folder}/install" -C "${cache}")
step("${CMAKE_COMMAND}" --build "${folder}/build")
step("${CMAKE_CTEST_COMMAND}" --test-dir "${folder}/build" --no-tests=error --output-on-failure)
