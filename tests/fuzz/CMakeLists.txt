# cmake --preset fuzz && cmake --build --preset fuzz. test_fuzz.py seeds and runs them.
add_custom_target(fuzzers)
foreach(name archive binary fleet list)
  add_executable(fuzz_${name} fuzz_${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE cuda_arch_fixes cuda_arch_fleet)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
