# Installation, for `cmake --install`, CPack and the Python wheel.
set(prefix "")
set(bin_destination bin)
set(package_destination "${package_directory}")
if(SKBUILD)
  # scikit-build-core looks for CMake packages in site-packages.
  set(prefix "${SKBUILD_DATA_DIR}/")
  set(bin_destination "${SKBUILD_SCRIPTS_DIR}")
  set(package_destination CudaArchAuto)
endif()

include(CMakePackageConfigHelpers)
# The package is independent of the target architecture: its executables run on the build machine, and the module
# recompiles them if they cannot run there.
write_basic_package_version_file(CudaArchAutoConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES CudaArchAutoConfig.cmake "${CMAKE_CURRENT_BINARY_DIR}/CudaArchAutoConfigVersion.cmake"
        DESTINATION ${package_destination}/cmake)
install(DIRECTORY ../cmake DESTINATION ${package_destination})
install(DIRECTORY ../probe ../verify DESTINATION ${package_destination} PATTERN CMakeLists.txt EXCLUDE)
install(TARGETS cuda-arch-probe cuda-arch-audit cuda-arch-verify DESTINATION ${package_destination}/libexec)
if(CUDA_ARCH_AUTO_CLI)
  install(TARGETS cuda-arch DESTINATION "${bin_destination}")
  install(TARGETS cuda-arch-hook cuda-arch-stat-log DESTINATION "${prefix}${package_directory}/libexec")
endif()

set(CPACK_PACKAGE_NAME cuda-arch-auto)
set(CPACK_PACKAGE_CONTACT "The CudaArchAuto maintainers")
set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
include(CPack)
