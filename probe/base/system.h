// The probe's interface to the operating system, implemented in system_unix.cpp and system_win32.cpp.
#pragma once

#include <cstdio>

#include "probe/base/text.h"

namespace cuda_arch {

/// The separator of the directories in PATH, and the file name suffix of an executable.
extern const char* const kPathSeparator;
extern const char* const kExecutableSuffix;

struct ProcessResult {
  enum Termination { Exited, Crashed, TimedOut, NotStarted };
  Termination termination = NotStarted;
  int code = 0;        ///< The exit code, or the signal or exception that terminated the process.
  std::string output;  ///< Standard output and standard error.
};

/// Runs `command`, with no shell and at most 15 arguments, and kills the process after `timeout_seconds`.
ProcessResult run_program(std::initializer_list<const char*> command, int timeout_seconds);
/// Replaces this process with `command`, which inherits the streams and sets the exit code. Returns only on failure.
/// `command` must point into argv, after an argument that does not occur earlier on the command line.
void exec_program(char** command);
std::string get_executable_path();
/// Sets a variable of this process's environment; a null `value` removes it.
void set_environment(const char* name, const char* value);
/// fopen, for a UTF-8 path.
std::FILE* open_file(const char* path, const char* mode);

/// Reads up to `size` bytes at `offset`, and returns the byte count. `file` must not also be read sequentially.
size_t read_at(std::FILE* file, unsigned long long offset, void* out, size_t size);
/// Returns the size of a regular file, or -1 for any other path. Does not open `path`, because opening a FIFO blocks.
long long get_file_size(const char* path);
bool is_executable(const char* path);
/// Returns a string that is equal for every path to one file and changes when the file is modified, or an empty string
/// if the file does not exist.
std::string get_file_identity(const char* path);
/// The year 2001, in seconds since 1970.
constexpr int kBackdatedTimestamp = 1000000000;
/// Sets the modification time to `kBackdatedTimestamp`, so that the build tool rebuilds the file.
void backdate_file(const char* path);

/// Loads the CUDA driver. `path_or_error` receives its path, or the loader's error message if the result is null.
void* load_driver_library(std::string& path_or_error);
void* find_symbol(void* library, const char* name);

}  // namespace cuda_arch
