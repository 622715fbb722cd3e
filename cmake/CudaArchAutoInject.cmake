#[=======================================================================[.rst:
CudaArchAutoInject
------------------

.. code-block:: shell

  cmake -DCMAKE_PROJECT_INCLUDE=<path>/cmake/CudaArchAutoInject.cmake ...

Applies the module to a project that cannot be edited. This file includes
``CudaArchAuto``, replaces hard-coded architectures and flags with the plan, and
logs each replacement. Architecture-specific (``a``) and family-specific (``f``)
entries are preserved. If the project defines an architecture variable, as Kokkos
and GROMACS do, that variable is set to the plan.

Pass this file as ``CMAKE_PROJECT_INCLUDE_BEFORE`` instead, for a project whose
``project()`` call already fails on an architecture that the compiler has dropped.
#]=======================================================================]

include_guard(GLOBAL)

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...4.4)
include("${CMAKE_CURRENT_LIST_DIR}/detail/all.cmake")
_cuda_arch_auto_inject()
cmake_policy(POP)
include("${CMAKE_CURRENT_LIST_DIR}/CudaArchAuto.cmake")
