# find_package(CudaArchAuto) only adds the module to CMAKE_MODULE_PATH, for include(CudaArchAuto).
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
