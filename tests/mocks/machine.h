// The simulated GPUs that the mock driver and the mock runtime share.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace mock {

inline std::string get_env(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

struct Gpu {
  std::string name;
  int cc;
};

inline std::vector<Gpu> get_visible_gpus() {
  std::vector<Gpu> installed;
  std::istringstream list(get_env("MOCK_GPUS"));
  for (std::string item; std::getline(list, item, '|');) {
    installed.push_back({item.substr(0, item.rfind('=')), std::stoi(item.substr(item.rfind('=') + 1))});
  }
  if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) return installed;
  std::vector<Gpu> visible;
  std::istringstream indices(get_env("CUDA_VISIBLE_DEVICES"));
  for (std::string index; std::getline(indices, index, ',') && std::stoul(index) < installed.size();) {
    visible.push_back(installed[std::stoul(index)]);
  }
  return visible;
}

/// Returns false if the GPU is in exclusive mode and another process holds it. MOCK_EXCLUSIVE enables that mode
/// and names a lock file, which exists while a process holds the GPU.
inline bool acquire_gpu() {
  static const std::string lock_path = get_env("MOCK_EXCLUSIVE");
  if (lock_path.empty()) return true;
  std::FILE* file = std::fopen(lock_path.c_str(), "wx");
  if (file == nullptr) return false;
  std::fclose(file);
  std::atexit([] { std::remove(lock_path.c_str()); });
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return true;
}

template <class Number>
Number read_number(const char* bytes) {
  Number value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// Returns the architecture number of the image that a discrete GPU loads from `fatbin`, or 0 if none is compatible.
inline int select_image(const void* fatbin, int gpu) {
  const char* entry = static_cast<const char*>(fatbin) + 16;
  int cubin = 0;
  int ptx = 0;
  for (const char* end = entry + read_number<uint64_t>(entry - 8); entry < end;
       entry += read_number<uint32_t>(entry + 4) + read_number<uint64_t>(entry + 8)) {
    const int cc = read_number<int32_t>(entry + 28);
    if (cc > gpu || (cc != gpu && (read_number<uint64_t>(entry + 40) & 0x100000) != 0)) continue;
    if (read_number<uint16_t>(entry) == 1) ptx = std::max(ptx, cc);
    if (read_number<uint16_t>(entry) == 2 && cc / 10 == gpu / 10) cubin = std::max(cubin, cc);
  }
  return cubin != 0 && get_env("CUDA_FORCE_PTX_JIT") != "1" ? cubin : ptx;
}

}  // namespace mock
