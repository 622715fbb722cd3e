# A project that uses the module does not read this file: see cmake/detail/programs/compile.cmake.
_cuda_arch_auto_get_sources(sources ../ input_parsing planning project_file audit)
add_library(cuda_arch_probe STATIC ${sources} "$<IF:$<BOOL:${WIN32}>,base/system_win32.cpp,base/system_unix.cpp>")
set_target_properties(cuda_arch_probe PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# The macros of <windows.h> must not affect the other sources.
set_property(SOURCE base/system_win32.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(cuda_arch_probe PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(cuda_arch_probe PUBLIC ${CMAKE_DL_LIBS})
# An installed executable must not depend on the machine's libstdc++ version. Static linking also shortens its startup.
if(MINGW)
  target_link_options(cuda_arch_probe INTERFACE -static)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_link_options(cuda_arch_probe INTERFACE -static-libstdc++ -static-libgcc)
endif()

add_executable(cuda-arch-probe programs/probe_main.cpp)
target_link_libraries(cuda-arch-probe PRIVATE cuda_arch_probe)
add_executable(cuda-arch-audit programs/audit_main.cpp)
target_link_libraries(cuda-arch-audit PRIVATE cuda_arch_probe)
