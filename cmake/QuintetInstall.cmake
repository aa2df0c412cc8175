include(CMakePackageConfigHelpers)

# It finds a shared Quintet relative to itself, so that the install can be moved.
function(quintet_install_program target)
  file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${libraries}")
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target})
endfunction()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/quintet")

# Installs the shared library quintet_<component> as quintet::<component>. Each has an export of its
# own, so that its users need neither C++ nor Kokkos.
function(quintet_install_interface component)
  set(target quintet_${component})
  add_library(quintet::${component} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${component}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${target} EXPORT ${target} INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT ${target} NAMESPACE quintet:: DESTINATION "${package_dir}")
endfunction()

# Installs <name>.pc, which finds the install relative to itself.
function(quintet_install_pkg_config name language libraries)
  set(folder "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
  file(RELATIVE_PATH includes "${folder}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  configure_file("${PROJECT_SOURCE_DIR}/cmake/quintet.pc.in" ${name}.pc @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

install(TARGETS quintet EXPORT quintetTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/quintet "${PROJECT_BINARY_DIR}/include/quintet" TYPE INCLUDE
  PATTERN tpetra EXCLUDE PATTERN tpetra.hpp EXCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT quintetTargets NAMESPACE quintet:: DESTINATION "${package_dir}")

if(QUINTET_BUILD_TPETRA)
  # An export of its own, so that only those who ask for the component need Trilinos.
  install(TARGETS quintet_tpetra EXPORT quintetTpetraTargets)
  install(EXPORT quintetTpetraTargets NAMESPACE quintet:: DESTINATION "${package_dir}")
  install(DIRECTORY include/quintet/tpetra DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/quintet")
  install(FILES include/quintet/tpetra.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/quintet")
  install(FILES cmake/QuintetTrilinos.cmake DESTINATION "${package_dir}")
endif()

configure_package_config_file(cmake/quintetConfig.cmake.in quintetConfig.cmake
  INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(quintetConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  cmake/QuintetKokkos.cmake
  "${PROJECT_BINARY_DIR}/quintetConfig.cmake"
  "${PROJECT_BINARY_DIR}/quintetConfigVersion.cmake"
  DESTINATION "${package_dir}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build|[.]git|[.]cache)/")
  include(CPack)
endif()
