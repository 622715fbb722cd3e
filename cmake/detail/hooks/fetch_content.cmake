# FetchContent adds the module's directory only for the first project that requests it. Each later call of
# FetchContent_MakeAvailable still reads <name>_POPULATED in the caller's scope, so a watcher extends CMAKE_MODULE_PATH
# there.

function(_cuda_arch_auto_handle_fetch_content variable access value file stack)
  get_filename_component(directory "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../.." ABSOLUTE)
  string(FIND ";${CMAKE_MODULE_PATH};" ";${directory};" index)
  if(index EQUAL -1)
    list(APPEND CMAKE_MODULE_PATH "${directory}")
    set(CMAKE_MODULE_PATH "${CMAKE_MODULE_PATH}" PARENT_SCOPE)
  endif()
endfunction()

# FetchContent names the binary directory <name>-build, where <name> is the dependency name that the project declared.
if(CMAKE_CURRENT_BINARY_DIR MATCHES "/([^/]+)-build$")
  variable_watch(${CMAKE_MATCH_1}_POPULATED _cuda_arch_auto_handle_fetch_content)
endif()
