# Writes the project file, which describes each target to the audit, the post-link check and the tests.
# probe/audit/project_file.cpp parses it.

# Appends the record `key`, whose first field is `name`. `text` contains the remaining fields.
function(_cuda_arch_auto_add_project_record key name text)
  string(ASCII 30 RS)
  string(ASCII 31 US)
  set_property(GLOBAL APPEND_STRING PROPERTY _cuda_arch_auto_project_records "${key}=${name}${US}${text}${RS}")
endfunction()

# Sets `<prefix>_*` to the values that all targets of `directory` share:
#   plan, planned  the plan's key and architecture list; empty outside the module's scope
#   is_enabled     AUTO_ARCH is on
#   has_cuda       CUDA is enabled
#   is_excluded    the directory or an ancestor has EXCLUDE_FROM_ALL
#   has_parent     the nearest include of the module is in a subproject
#   visit_mode     the value of _CUDA_ARCH_AUTO_VISIT_MODE
#   flags          the compiler flags of every CUDA source
# Also sets has_exemptions, flag_pattern, field_separator and record_separator, to avoid a lookup for each target.
function(_cuda_arch_auto_get_directory_context prefix directory)
  get_directory_property(selection DIRECTORY "${directory}" _CUDA_ARCH_AUTO_SELECTION)
  get_directory_property(scope DIRECTORY "${directory}" _CUDA_ARCH_AUTO_SCOPE)
  get_directory_property(visit_mode DIRECTORY "${directory}" _CUDA_ARCH_AUTO_VISIT_MODE)
  get_directory_property(has_cuda DIRECTORY "${directory}" DEFINITION CMAKE_CUDA_COMPILER_LOADED)
  _cuda_arch_auto_get_global(planned selection_${selection}_CMAKE_CUDA_ARCHITECTURES)
  _cuda_arch_auto_get_directory_flags(flags "${directory}")
  set(plan "")
  if(NOT scope STREQUAL "")
    _cuda_arch_auto_get_plan_key(plan "${selection}")
  endif()
  string(COMPARE NOTEQUAL "${planned}" "" is_enabled)
  string(COMPARE NOTEQUAL "${scope}" "${CMAKE_BINARY_DIR}" has_parent)
  _cuda_arch_auto_get_flag_pattern(flag_pattern)
  string(ASCII 30 record_separator)
  string(ASCII 31 field_separator)
  _cuda_arch_auto_get_global(has_exemptions has_exemptions)
  set(is_excluded FALSE)
  while(NOT is_excluded AND NOT directory STREQUAL "")
    get_directory_property(is_excluded DIRECTORY "${directory}" EXCLUDE_FROM_ALL)
    get_directory_property(directory DIRECTORY "${directory}" PARENT_DIRECTORY)
  endwhile()
  foreach(name plan planned is_enabled has_cuda is_excluded has_parent has_exemptions visit_mode flags flag_pattern
               field_separator record_separator)
    set(${prefix}_${name} "${${name}}" PARENT_SCOPE)
  endforeach()
endfunction()

# Adds the record of `target` to the project file and its output to the file list, and submits it to the audit if it may
# deviate from its plan. `context` is the prefix that was passed to _cuda_arch_auto_get_directory_context.
#
# This function runs for every target of a project, so it minimizes the number of commands. An unset property reads as
# `<variable>-NOTFOUND`, and _cuda_arch_auto_format_project_file removes all `property_*-NOTFOUND` values in one pass.
function(_cuda_arch_auto_record_target target context)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "UTILITY")
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  get_target_property(is_excluded ${target} EXCLUDE_FROM_ALL)
  get_target_property(declaration ${target} _CUDA_ARCH_AUTO_DECLARATION)
  get_target_property(property_architectures ${target} CUDA_ARCHITECTURES)
  get_target_property(property_interface_options ${target} INTERFACE_COMPILE_OPTIONS)
  get_target_property(property_links ${target} LINK_LIBRARIES)
  get_target_property(property_interface_links ${target} INTERFACE_LINK_LIBRARIES)
  get_target_property(property_link_directories ${target} LINK_DIRECTORIES)
  get_target_property(property_interface_link_directories ${target} INTERFACE_LINK_DIRECTORIES)
  get_target_property(property_link_options ${target} LINK_OPTIONS)
  get_target_property(property_link_flags ${target} LINK_FLAGS)
  string(REGEX MATCHALL "<TARGET_OBJECTS:[^>]+>" objects "${sources}")
  if(declaration STREQUAL "declaration-NOTFOUND")
    # A list from cuda_arch_auto_select counts as a declaration.
    get_cmake_property(declaration "_cuda_arch_auto_selected_${property_architectures}")
  endif()
  string(REGEX MATCH "^[0-9a-f]+$" restricted_key "${declaration}")

  set(traits "")
  if(${context}_has_cuda AND sources MATCHES "^[^<]*\\.cu(;|$)|\\.cu(;[^>]*)?$")
    set(traits CUDA)
  endif()
  if(NOT ${context}_is_excluded AND NOT is_excluded)
    string(APPEND traits " DEFAULT")
  endif()
  set(US "${${context}_field_separator}")
  set_property(GLOBAL APPEND_STRING PROPERTY _cuda_arch_auto_link_items
                                             ";${property_links};${property_interface_links};${objects}")
  set_property(
    GLOBAL APPEND_STRING
    PROPERTY _cuda_arch_auto_project_records
             "target=${target}${US}${type}${US}${traits}${US}${${context}_plan}${US}${restricted_key}${US}\
${property_architectures}${US}${objects};${property_links};${property_interface_links};${property_link_directories};\
${property_interface_link_directories};${property_link_options};${property_link_flags}\
${US}${property_interface_options}${${context}_record_separator}")
  if(type STREQUAL "INTERFACE_LIBRARY")
    return()
  elseif(NOT type STREQUAL "OBJECT_LIBRARY")
    set_property(
      GLOBAL APPEND_STRING PROPERTY _cuda_arch_auto_file_records
                                    "file=${target}${US}$<TARGET_FILE:${target}>${${context}_record_separator}")
  endif()
  if(type STREQUAL "OBJECT_LIBRARY" OR (${context}_has_exemptions AND NOT "${property_links}${objects}" STREQUAL
                                                                      "property_links-NOTFOUND"))
    _cuda_arch_auto_record_objects(${target} ${type} "${declaration}")
  endif()
  if(${context}_is_enabled AND NOT declaration STREQUAL "IGNORE")
    _cuda_arch_auto_record_audit_target(${target} "${traits}" "${property_architectures}" "${restricted_key}"
                                        ${context})
    if(${context}_visit_mode STREQUAL "configure_end" AND traits STREQUAL "CUDA DEFAULT")
      _cuda_arch_auto_add_external_check(${target})
    endif()
  endif()
endfunction()

# Adds the object files of `target` to the file list. An object library is checked in the targets that link it, so its
# files are needed only if it is declared, tested or has a check target. For other targets, the object files distinguish
# first-party code from identical code in a linked exempt library.
function(_cuda_arch_auto_record_objects target type declaration)
  get_target_property(is_tested ${target} _CUDA_ARCH_AUTO_TESTED)
  string(ASCII 31 US)
  set(record "")
  if(NOT type STREQUAL "OBJECT_LIBRARY")
    _cuda_arch_auto_add_record(record objects "${target}${US}$<TARGET_OBJECTS:${target}>")
  elseif(is_tested OR TARGET cuda_arch_check_${target} OR NOT declaration STREQUAL "NOTFOUND")
    _cuda_arch_auto_add_record(record file "${target}${US}$<TARGET_OBJECTS:${target}>")
  endif()
  _cuda_arch_auto_append_global(file_records "${record}")
endfunction()

# Sets `out` to the absolute paths of the sources of `target`, excluding headers and generator expressions.
function(_cuda_arch_auto_get_source_paths out target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(source_directory ${target} SOURCE_DIR)
  list(FILTER sources EXCLUDE REGEX "[<>]|\\.(h|hh|hpp|cuh)$|-NOTFOUND$")
  list(TRANSFORM sources REPLACE "^([^/][^:].*)$" "${source_directory}/\\1")
  set(${out} "${sources}" PARENT_SCOPE)
endfunction()

# Sets `out` to the project file's text.
function(_cuda_arch_auto_format_project_file out)
  _cuda_arch_auto_get_global(records project_records)
  string(REGEX REPLACE ";?property_[a-z_]+-NOTFOUND" "" records "${records}")
  _cuda_arch_auto_add_record(records top "${CMAKE_BINARY_DIR}")
  if(CMAKE_CROSSCOMPILING)
    _cuda_arch_auto_add_record(records cross 1)
  endif()
  set(${out} "${records}" PARENT_SCOPE)
endfunction()

function(_cuda_arch_auto_write_project_file)
  _cuda_arch_auto_get_global(work_directory work_directory)
  _cuda_arch_auto_get_global(files file_records)
  _cuda_arch_auto_format_project_file(text)
  _cuda_arch_auto_write_file("${work_directory}/project" "${text}")
  file(GENERATE OUTPUT "${work_directory}/files-$<CONFIG>" CONTENT "${files}")
endfunction()
