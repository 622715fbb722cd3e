// The GPU code that a build compiled without the plan, because cuda-arch could not rewrite the compiler's arguments.
#pragma once

#include "cli/build/session.h"

namespace cuda_arch {

/// Returns the error message for the `calls` whose architectures do not include one of the `plans`, or an empty
/// string. A call with only architecture-specific or family-specific targets would not have been rewritten either.
std::string format_unwrapped_calls_error(const std::vector<UnwrappedCall>& calls, const std::vector<Plan>& plans);
/// Returns that message for objects that a process outside the build's process tree compiled, as a build server
/// does. An object is reported only if it needs PTX JIT compilation where the plan has a cubin: any other may be a
/// copied prebuilt file.
std::string format_unwrapped_objects_error(const std::vector<BuildOutput>& outputs, const SessionRecords& records,
                                           FileTime start_time);

}  // namespace cuda_arch
