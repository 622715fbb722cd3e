#include "probe/cuda/architecture.h"

namespace cuda_arch {
namespace {

constexpr Architecture kArchitectureRows[] = {
#include "probe/data/architectures.inc"
};

struct Renumbering {
  ComputeCapability old_cc;
  ComputeCapability new_cc;
  CudaVersion first_cuda;
};
constexpr Renumbering kRenumberings[] = {
#include "probe/data/renumberings.inc"
};

struct TargetSuffix {
  char letter;
  ComputeCapability first_cc;
  CudaVersion first_cuda;
};
constexpr TargetSuffix kTargetSuffixes[] = {
#include "probe/data/suffixes.inc"
};

const Renumbering* find_renumbering(ComputeCapability cc) {
  for (const Renumbering& renumbering : kRenumberings) {
    if (cc == renumbering.old_cc || cc == renumbering.new_cc) return &renumbering;
  }
  return nullptr;
}

const TargetSuffix* find_target_suffix(char letter) {
  for (const TargetSuffix& suffix : kTargetSuffixes) {
    if (suffix.letter == letter) return &suffix;
  }
  return nullptr;
}

struct ImageKindTraits {
  int sort_rank;
  const char* nvcc_prefix;
  const char* cmake_suffix;
};

ImageKindTraits get_image_kind_traits(ImageKind kind) {
  switch (kind) {
    case ImageKind::Cubin:
      return {0, "sm_", "-real"};
    case ImageKind::Ptx:
      return {1, "compute_", "-virtual"};
    case ImageKind::Lto:
      return {2, "lto_", "-lto"};
    case ImageKind::Tile:
      return {3, "tile_", "-tile"};
    case ImageKind::Unknown:
      break;
  }
  return {4, "unknown_", "-unknown"};
}

// NVIDIA documents no binary compatibility between discrete GPUs and Jetson modules. However, since CUDA 13 its tools
// select discrete cubins for Orin, and since 13.2 PyTorch relies on that. An unknown `driver` defaults to `toolkit`.
Compatibility get_orin_compatibility(ComputeCapability gpu, std::optional<CudaVersion> driver,
                                     std::optional<CudaVersion> toolkit) {
  constexpr CudaVersion kFirstDisputedCuda{13, 0};
  constexpr CudaVersion kFirstCompatibleCuda{13, 2};
  if (!driver) driver = toolkit;
  if (!driver) return Compatibility::Disputed;
  if (*driver < kFirstDisputedCuda) return Compatibility::No;
  const bool is_confirmed =
      gpu == ComputeCapability{8, 7} && *driver >= kFirstCompatibleCuda && toolkit && *toolkit >= kFirstCompatibleCuda;
  return is_confirmed ? Compatibility::Yes : Compatibility::Disputed;
}

// The driver prefers a cubin to PTX, then the higher compute capability, then the more specific suffix.
int get_driver_preference(ArchTarget target) {
  const int specificity = target.suffix == 'a' ? 2 : static_cast<int>(target.suffix == 'f');
  return (target.kind == ImageKind::Cubin ? 100000 : 0) + to_arch_number(target.cc) * 3 + specificity;
}

}  // namespace

const Architecture* ArchitectureTable::begin() const { return kArchitectureRows; }
const Architecture* ArchitectureTable::end() const {
  return kArchitectureRows + sizeof kArchitectureRows / sizeof kArchitectureRows[0];
}

const Architecture* find_architecture(ComputeCapability cc) {
  for (const Architecture& architecture : kArchitectureRows) {
    if (architecture.cc == cc) return &architecture;
  }
  return nullptr;
}

bool is_jetson(ComputeCapability cc) {
  const Architecture* architecture = find_architecture(cc);
  return architecture != nullptr && architecture->device_class == DeviceClass::Jetson;
}

ComputeCapability get_newest_capability() { return (kArchitectures.end() - 1)->cc; }

ComputeCapability get_capability_in_release(ComputeCapability cc, CudaVersion cuda) {
  const Renumbering* renumbering = find_renumbering(cc);
  if (renumbering == nullptr) return cc;
  return cuda < renumbering->first_cuda ? renumbering->old_cc : renumbering->new_cc;
}

ComputeCapability get_original_capability(ComputeCapability cc) {
  const Renumbering* renumbering = find_renumbering(cc);
  return renumbering != nullptr ? renumbering->old_cc : cc;
}

ComputeCapability get_current_capability(ComputeCapability cc) {
  const Renumbering* renumbering = find_renumbering(cc);
  return renumbering != nullptr ? renumbering->new_cc : cc;
}

bool is_same_chip(ComputeCapability a, ComputeCapability b) {
  return a == b || get_original_capability(a) == get_original_capability(b);
}

std::optional<CudaVersion> get_first_cuda(ComputeCapability cc) {
  const Architecture* architecture = find_architecture(get_original_capability(cc));
  if (architecture == nullptr) return std::nullopt;
  return architecture->first_cuda;
}

std::optional<CudaVersion> get_last_cuda(ComputeCapability cc) {
  const Architecture* architecture = find_architecture(get_current_capability(cc));
  return architecture != nullptr ? architecture->last_cuda : std::nullopt;
}

std::optional<ComputeCapability> get_first_capability_with_suffix(char suffix) {
  const TargetSuffix* row = find_target_suffix(suffix);
  if (row == nullptr) return std::nullopt;
  return row->first_cc;
}

std::optional<CudaVersion> get_first_cuda_with_suffix(char suffix) {
  const TargetSuffix* row = find_target_suffix(suffix);
  if (row == nullptr) return std::nullopt;
  return row->first_cuda;
}

bool is_suffix_supported(ComputeCapability cc, char suffix) {
  const TargetSuffix* row = find_target_suffix(suffix);
  return row == nullptr || cc >= row->first_cc;
}

bool operator==(ArchTarget a, ArchTarget b) { return a.kind == b.kind && a.suffix == b.suffix && a.cc == b.cc; }

bool operator<(ArchTarget a, ArchTarget b) {
  if (a.cc != b.cc) return a.cc < b.cc;
  if (a.kind != b.kind) return get_image_kind_traits(a.kind).sort_rank < get_image_kind_traits(b.kind).sort_rank;
  return a.suffix < b.suffix;
}

bool contains_target(const ArchSet& targets, ArchTarget target) {
  for (const ArchTarget element : targets) {
    if (element == target) return true;
  }
  return false;
}

void insert_target(ArchSet& targets, ArchTarget target) {
  if (contains_target(targets, target)) return;
  targets.push_back(target);
  size_t index = targets.size() - 1;
  for (; index > 0 && target < targets[index - 1]; --index) targets[index] = targets[index - 1];
  targets[index] = target;
}

bool is_architecture_specific(const ArchSet& targets) {
  for (const ArchTarget target : targets) {
    const bool is_fallback_ptx = target.kind == ImageKind::Ptx && (contains_target(targets, {target.cc, 'a'}) ||
                                                                   contains_target(targets, {target.cc, 'f'}));
    if (target.suffix == 0 && !is_fallback_ptx) return false;
  }
  return !targets.empty();
}

bool is_compatibility_toolkit_dependent(ComputeCapability gpu) {
  return gpu == ComputeCapability{8, 7} || gpu == ComputeCapability{8, 8};
}

Compatibility get_compatibility(ArchTarget target, ComputeCapability gpu, std::optional<CudaVersion> driver,
                                std::optional<CudaVersion> toolkit) {
  if (target.kind != ImageKind::Cubin && target.kind != ImageKind::Ptx) return Compatibility::No;
  if (is_same_chip(target.cc, gpu)) return Compatibility::Yes;
  if (driver) gpu = get_capability_in_release(gpu, *driver);
  if (target.suffix == 'a' || target.cc > gpu) return Compatibility::No;
  if (target.kind == ImageKind::Ptx && target.suffix == 0) return Compatibility::Yes;
  if (target.cc.major_version != gpu.major_version) return Compatibility::No;
  if (is_compatibility_toolkit_dependent(gpu)) return get_orin_compatibility(gpu, driver, toolkit);
  return is_jetson(target.cc) || is_jetson(gpu) ? Compatibility::No : Compatibility::Yes;
}

std::optional<ArchTarget> find_best_target(const ArchSet& targets, ComputeCapability gpu,
                                           std::optional<CudaVersion> driver, std::optional<CudaVersion> toolkit) {
  const ArchTarget* best = nullptr;
  for (const ArchTarget& target : targets) {
    if (get_compatibility(target, gpu, driver, toolkit) != Compatibility::Yes) continue;
    if (best == nullptr || get_driver_preference(target) > get_driver_preference(*best)) best = &target;
  }
  if (best == nullptr) return std::nullopt;
  return *best;
}

std::string format_arch_number(ArchTarget target) {
  return str_cat({to_arch_number(target.cc), std::string_view(&target.suffix, target.suffix != 0 ? 1 : 0)});
}

std::string format_nvcc_target(ArchTarget target) {
  return str_cat({get_image_kind_traits(target.kind).nvcc_prefix, format_arch_number(target)});
}

std::string format_nvcc_targets(const ArchSet& targets) {
  std::string list;
  for (const ArchTarget target : targets) append_list_item(list, " ", format_nvcc_target(target));
  return list;
}

std::string format_cmake_target(ArchTarget target) {
  return str_cat({format_arch_number(target), get_image_kind_traits(target.kind).cmake_suffix});
}

std::string format_cmake_targets(const ArchSet& targets, std::string_view separator) {
  std::string list;
  for (const ArchTarget target : targets) append_list_item(list, separator, format_cmake_target(target));
  return list;
}

std::optional<ArchSpec> parse_arch_spec(std::string_view text) {
  const std::string lowered = to_lower(text);
  std::string_view rest = lowered;
  ArchSpec spec;
  if (remove_suffix(rest, "+ptx")) spec.cubin = spec.ptx = true;
  if (remove_suffix(rest, "-real")) spec.cubin = true;
  if (remove_suffix(rest, "-virtual")) spec.ptx = true;
  if (remove_prefix(rest, "sm") || remove_prefix(rest, "cc") || remove_prefix(rest, "compute capability") ||
      remove_prefix(rest, "compute")) {
    if (!remove_prefix(rest, "_")) remove_prefix(rest, " ");
  }
  if (remove_suffix(rest, "a")) {
    spec.suffix = 'a';
  } else if (remove_suffix(rest, "f")) {
    spec.suffix = 'f';
  }
  if (contains(rest, ".")) {
    spec.cc.major_version = parse_int(consume_token(rest, "."));
    spec.cc.minor_version = rest.size() == 1 ? parse_int(rest) : -1;
  } else {
    spec.cc = from_arch_number(parse_int(rest));
  }
  if (spec.cc.major_version < 1 || spec.cc.major_version > 99 || spec.cc.minor_version < 0) return std::nullopt;
  return spec;
}

}  // namespace cuda_arch
