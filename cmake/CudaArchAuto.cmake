#[=======================================================================[.rst:
CudaArchAuto
------------

.. code-block:: cmake

  include(CudaArchAuto)

Detects the GPUs and sets ``CMAKE_CUDA_ARCHITECTURES`` for this directory and
its subdirectories. Include it before ``project()``, after it, or before
``enable_language(CUDA)``, but before the first CUDA target. Each file that the
build links is then checked for an image for every planned GPU.

Results: ``CMAKE_CUDA_ARCHITECTURES``, ``AUTO_ARCH_GENCODE_FLAGS``,
``AUTO_ARCH_TORCH_LIST``, ``AUTO_ARCH_CAPABILITIES``, ``AUTO_ARCH_LOWEST``,
``AUTO_ARCH_HIGHEST`` and ``cuda-arch-plan.json``.

The names of the settings begin with ``AUTO_ARCH``. docs/cmake.md is the reference.
#]=======================================================================]

if(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "CudaArchAuto requires CMake 3.20 or newer, but the running version is ${CMAKE_VERSION}.")
endif()

# This file has no include guard: a subproject that includes the module again gets a selection for its scope.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20...4.4)
include("${CMAKE_CURRENT_LIST_DIR}/detail/all.cmake")
_cuda_arch_auto_start()
cmake_policy(POP)
