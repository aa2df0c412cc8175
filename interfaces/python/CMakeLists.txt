find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(QUINTET_PYTHON_INSTALL_DIR "lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages"
  CACHE STRING "Where the Python package is installed, within the prefix")

nanobind_add_module(quintet_python NB_SUPPRESS_WARNINGS NOMINSIZE)
quintet_add_sources(quintet_python UNIT python builders.cpp conv.cpp module.cpp plans.cpp)
target_include_directories(quintet_python PRIVATE ../c/include)
target_link_libraries(quintet_python PRIVATE quintet::quintet quintet_internals)
quintet_enable_warnings(quintet_python)

# The build folder's `python` serves as a PYTHONPATH.
set(package "${PROJECT_BINARY_DIR}/python/quintet")
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR OUTPUT_VARIABLE libraries
  BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/${QUINTET_PYTHON_INSTALL_DIR}/quintet")
set_target_properties(quintet_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}"
  INSTALL_RPATH "$ORIGIN/${libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/quintet"
  quintet/*.py quintet/*.pyi quintet/py.typed quintet/torch/*.py)
foreach(source IN LISTS sources)
  configure_file(quintet/${source} "${package}/${source}" COPYONLY)
endforeach()

install(TARGETS quintet_python DESTINATION "${QUINTET_PYTHON_INSTALL_DIR}/quintet" COMPONENT python)
install(DIRECTORY quintet DESTINATION "${QUINTET_PYTHON_INSTALL_DIR}" COMPONENT python
  PATTERN __pycache__ EXCLUDE)
