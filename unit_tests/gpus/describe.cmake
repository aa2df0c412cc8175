# Read by CTest as it starts. Writes to `description` the GPUs that `counter` finds, with `slots`
# each, and has CTest share them out. A resource file of the user's takes its place.
execute_process(COMMAND "${counter}" OUTPUT_VARIABLE count)
if(count GREATER 0 AND NOT CTEST_RESOURCE_SPEC_FILE)
  math(EXPR last "${count} - 1")
  set(gpus "[]")
  foreach(id RANGE ${last})
    string(JSON gpus SET "${gpus}" ${id} "{\"id\": \"${id}\", \"slots\": ${slots}}")
  endforeach()
  file(WRITE "${description}"
    "{\"version\": {\"major\": 1, \"minor\": 0}, \"local\": [{\"gpus\": ${gpus}}]}\n")
  set(CTEST_RESOURCE_SPEC_FILE "${description}")
endif()
