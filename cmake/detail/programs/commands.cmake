# The commands that build the module's programs in the work directory. They omit the project's flags, and disable
# optimization because compile time exceeds run time.

function(_cuda_arch_auto_is_msvc out compiler)
  set(${out} FALSE PARENT_SCOPE)
  if(compiler MATCHES "(^|[/\\;-])[cC][lL](\\.[eE][xX][eE])?(;|$)")
    set(${out} TRUE PARENT_SCOPE)
  endif()
endfunction()

# Sets `out` to the command that compiles <unit>.cpp to <unit>.obj.
function(_cuda_arch_auto_get_compile_command out unit)
  _cuda_arch_auto_get_host_compiler(compiler)
  _cuda_arch_auto_is_msvc(is_msvc "${compiler}")
  if(is_msvc)
    _cuda_arch_auto_get_msvc_search_flags(includes libraries "${compiler}")
    set(${out} ${compiler} ${includes} /nologo /std:c++17 /utf-8 /Od /EHsc /MT /D_CRT_SECURE_NO_WARNINGS /I. /c
               /Tp${unit}.cpp /Fo${unit}.obj PARENT_SCOPE)
  else()
    # From GCC 15 on, -O0 enables the standard library's assertions.
    set(${out} ${compiler} -std=c++17 -O0 -D_GLIBCXX_NO_ASSERTIONS -fno-asynchronous-unwind-tables -pipe -I. -c
               ${unit}.cpp -o ${unit}.obj PARENT_SCOPE)
  endif()
endfunction()

function(_cuda_arch_auto_get_link_command out name objects)
  _cuda_arch_auto_get_global(executable_suffix executable_suffix)
  _cuda_arch_auto_get_host_compiler(compiler)
  _cuda_arch_auto_is_msvc(is_msvc "${compiler}")
  if(is_msvc)
    _cuda_arch_auto_get_msvc_search_flags(includes libraries "${compiler}")
    set(${out} ${compiler} /nologo ${objects} /Fecuda-arch-${name}${executable_suffix} ${libraries} PARENT_SCOPE)
  elseif(CMAKE_HOST_WIN32)
    set(${out} ${compiler} ${objects} -o cuda-arch-${name}${executable_suffix} -static PARENT_SCOPE)
  else()
    set(${out} ${compiler} ${objects} -o cuda-arch-${name} -ldl PARENT_SCOPE)
  endif()
endfunction()
