#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <sys/stat.h>
#include <sys/utime.h>

#include <cstdlib>

#include "probe/base/system.h"

namespace cuda_arch {
namespace {

std::wstring convert_to_utf16(const std::string& text) {
  const int size = static_cast<int>(text.size());
  std::wstring out(text.size(), L'\0');
  out.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, out.data(), size));
  return out;
}

std::string get_module_path(HMODULE module) {
  constexpr int kMaxPathLength = 32768;
  std::wstring path(kMaxPathLength, L'\0');
  const int size = static_cast<int>(GetModuleFileNameW(module, path.data(), kMaxPathLength));
  std::string out(path.size() * 3, '\0');
  out.resize(WideCharToMultiByte(CP_UTF8, 0, path.data(), size, out.data(), size * 3, nullptr, nullptr));
  return out;
}

// Backslashes are literal, except before a quote.
std::string quote_argument(std::string_view argument) {
  std::string out = "\"";
  size_t backslashes = 0;
  for (const char c : argument) {
    if (c == '"') out.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    out += c;
  }
  return out.append(backslashes, '\\') + '"';
}

void read_available_output(HANDLE pipe, std::string& output) {
  constexpr size_t kMaxOutputBytes = size_t{16} << 20;
  char buffer[16384];
  DWORD size = 0;
  while (output.size() < kMaxOutputBytes && PeekNamedPipe(pipe, nullptr, 0, nullptr, &size, nullptr) != 0 && size > 0 &&
         ReadFile(pipe, buffer, sizeof buffer, &size, nullptr) != 0) {
    output.append(buffer, size);
  }
}

}  // namespace

const char* const kPathSeparator = ";";
const char* const kExecutableSuffix = ".exe";

ProcessResult run_program(std::initializer_list<const char*> command, int timeout_seconds) {
  ProcessResult result;
  std::string line;
  for (const char* argument : command) append_list_item(line, " ", {quote_argument(argument)});
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  HANDLE read_pipe = nullptr;
  HANDLE write_pipe = nullptr;
  if (CreatePipe(&read_pipe, &write_pipe, &inherited, 1 << 16) == 0) return result;
  // The child must not inherit these handles, because CMake would block on them until a hung child exits.
  for (HANDLE handle : {read_pipe, GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE)}) {
    SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
  }
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdOutput = startup.hStdError = write_pipe;
  PROCESS_INFORMATION child{};
  const bool started = CreateProcessW(nullptr, convert_to_utf16(line).data(), nullptr, nullptr, TRUE, CREATE_NO_WINDOW,
                                      nullptr, nullptr, &startup, &child) != 0;
  CloseHandle(write_pipe);
  if (started) {
    const ULONGLONG deadline = GetTickCount64() + timeout_seconds * 1000ULL;
    bool exited = false;
    while (!exited && GetTickCount64() < deadline) {
      exited = WaitForSingleObject(child.hProcess, 5) == WAIT_OBJECT_0;
      read_available_output(read_pipe, result.output);
    }
    DWORD status = 0;
    GetExitCodeProcess(child.hProcess, &status);
    result.code = static_cast<int>(status);
    result.termination = status >= 0x80000000 ? ProcessResult::Crashed : ProcessResult::Exited;
    if (!exited) {
      TerminateProcess(child.hProcess, 1);
      result.termination = ProcessResult::TimedOut;
    }
    CloseHandle(child.hProcess);
    CloseHandle(child.hThread);
  }
  CloseHandle(read_pipe);
  return result;
}

// `command` is the tail of this process's command line, which only the UTF-16 form represents without loss.
void exec_program(char** command) {
  std::wstring line = GetCommandLineW();
  const std::wstring delimiter = convert_to_utf16(str_cat({" ", command[-1], " "}));
  const size_t start = line.find(delimiter);
  if (start == std::wstring::npos) return;
  STARTUPINFOW startup{};
  GetStartupInfoW(&startup);
  PROCESS_INFORMATION child{};
  if (CreateProcessW(nullptr, &line[start + delimiter.size()], nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup,
                     &child) == 0)
    return;
  WaitForSingleObject(child.hProcess, INFINITE);
  DWORD status = 1;
  GetExitCodeProcess(child.hProcess, &status);
  ExitProcess(status);
}

std::string get_executable_path() { return get_module_path(nullptr); }

void set_environment(const char* name, const char* value) { _putenv_s(name, value != nullptr ? value : ""); }

std::FILE* open_file(const char* path, const char* mode) {
  return _wfopen(convert_to_utf16(path).c_str(), convert_to_utf16(mode).c_str());
}

size_t read_at(std::FILE* file, unsigned long long offset, void* out, size_t size) {
  return _fseeki64(file, static_cast<long long>(offset), SEEK_SET) == 0 ? std::fread(out, 1, size, file) : 0;
}

long long get_file_size(const char* path) {
  struct _stat64 status{};
  return _wstat64(convert_to_utf16(path).c_str(), &status) == 0 && (status.st_mode & _S_IFREG) != 0 ? status.st_size
                                                                                                    : -1;
}

bool is_executable(const char* path) { return get_file_size(path) >= 0; }

std::string get_file_identity(const char* path) {
  constexpr DWORD kShared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  HANDLE file = CreateFileW(convert_to_utf16(path).c_str(), 0, kShared, nullptr, OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) return {};
  BY_HANDLE_FILE_INFORMATION info{};
  GetFileInformationByHandle(file, &info);
  CloseHandle(file);
  return str_cat({info.dwVolumeSerialNumber, " ", info.nFileIndexHigh, " ", info.nFileIndexLow, " ", info.nFileSizeLow,
                  " ", info.ftLastWriteTime.dwHighDateTime, " ", info.ftLastWriteTime.dwLowDateTime});
}

void backdate_file(const char* path) {
  __utimbuf64 times{kBackdatedTimestamp, kBackdatedTimestamp};
  _wutime64(convert_to_utf16(path).c_str(), &times);
}

void* load_driver_library(std::string& path_or_error) {
  // A crash inside the driver must terminate the process, not open a dialog.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  HMODULE library = LoadLibraryExW(L"nvcuda.dll", nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  path_or_error =
      library != nullptr ? get_module_path(library) : str_cat({"nvcuda.dll: Windows error ", GetLastError()});
  return library;
}

void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

}  // namespace cuda_arch
