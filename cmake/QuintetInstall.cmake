include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/quintet")
install(TARGETS quintet EXPORT quintetTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/quintet "${PROJECT_BINARY_DIR}/include/quintet" TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT quintetTargets NAMESPACE quintet:: DESTINATION "${package_dir}")

configure_package_config_file(cmake/quintetConfig.cmake.in quintetConfig.cmake
  INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(quintetConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  cmake/QuintetKokkos.cmake
  "${PROJECT_BINARY_DIR}/quintetConfig.cmake"
  "${PROJECT_BINARY_DIR}/quintetConfigVersion.cmake"
  DESTINATION "${package_dir}")
