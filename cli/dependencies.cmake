# Finds the command's libraries, and defines an imported target for each that has no CMake package on Debian.
find_package(Threads REQUIRED)
set(missing "")
foreach(package CLI11 nlohmann_json)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND missing ${package})
  endif()
endforeach()

if(CUDA_ARCH_AUTO_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

# Defines CudaArchAuto::<name> if the library and its `header` are installed.
function(import_library name header)
  find_library(CUDA_ARCH_AUTO_LIBRARY_${name} ${name})
  find_path(CUDA_ARCH_AUTO_INCLUDE_${name} ${header})
  if(CUDA_ARCH_AUTO_LIBRARY_${name} AND CUDA_ARCH_AUTO_INCLUDE_${name})
    add_library(CudaArchAuto::${name} INTERFACE IMPORTED GLOBAL)
    target_link_libraries(CudaArchAuto::${name} INTERFACE "${CUDA_ARCH_AUTO_LIBRARY_${name}}")
    target_include_directories(CudaArchAuto::${name} INTERFACE "${CUDA_ARCH_AUTO_INCLUDE_${name}}")
  else()
    set(missing ${missing} lib${name} PARENT_SCOPE)
  endif()
endfunction()

import_library(archive archive.h)
import_library(zstd zstd.h)
import_library(lz4 lz4.h)
if(CUDA_ARCH_AUTO_STATIC)
  # Only some of libarchive's readers are used, so a static link needs only these of its dependencies.
  import_library(z zlib.h)
  import_library(bz2 bzlib.h)
  import_library(lzma lzma.h)
  import_library(nettle nettle/sha2.h)
endif()
if(missing)
  list(JOIN missing ", " missing)
  message(
    FATAL_ERROR
      "The cuda-arch command needs ${missing}.
  On Debian or Ubuntu, scripts/install-dependencies build installs them.
  For the CMake module alone: -DCUDA_ARCH_AUTO_CLI=OFF")
endif()
if(CUDA_ARCH_AUTO_STATIC)
  foreach(name zstd lz4 z bz2 lzma nettle)
    target_link_libraries(CudaArchAuto::archive INTERFACE CudaArchAuto::${name})
  endforeach()
endif()

# Optional. It inflates wheels and layers more than twice as fast as zlib. Debian has no static library, so a static
# build uses it only if CUDA_ARCH_AUTO_LIBRARY_isal names the shared one.
import_library(isal isa-l/igzip_lib.h)
