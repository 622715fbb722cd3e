# Stops the configure unless the toolchain can build the command, the tests and the benchmarks.
set(requirement "")
if(CMAKE_VERSION VERSION_LESS 4.4)
  set(requirement "CMake 4.4 or newer, and this is CMake ${CMAKE_VERSION}")
else()
  # The library's version is tested, not the compiler's name: the fuzzers are built by clang with GCC's library.
  include(CheckCXXSourceCompiles)
  check_cxx_source_compiles("#include <version>\nstatic_assert(_GLIBCXX_RELEASE >= 16);\nint main() {}"
                            CUDA_ARCH_AUTO_HAS_LIBSTDCXX_16)
  if(NOT CUDA_ARCH_AUTO_HAS_LIBSTDCXX_16)
    set(requirement "GCC 16 or newer, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} \
${CMAKE_CXX_COMPILER_VERSION}")
  endif()
endif()
if(requirement)
  message(
    FATAL_ERROR
      " The cuda-arch command requires ${requirement}.
   Install GCC 16 and CMake 4.4 (conda-forge: gxx=16 cmake=4.4), then run: CXX=<g++ 16> cmake --fresh ...
   To build the CMake module alone: -DCUDA_ARCH_AUTO_CLI=OFF")
endif()
