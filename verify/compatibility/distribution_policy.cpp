#include "verify/compatibility/distribution_policy.h"

#include <algorithm>
#include <set>

#include "verify/compatibility/variant_name.h"

namespace cuda_arch {
namespace {

using DistributionFiles = std::vector<const DistributionFile*>;

void apply_exemption(CompatibilityResult& result, Exemption exemption, Verdict verdict = Verdict::Partial) {
  result.verdict = verdict;
  result.error = CudaError::None;
  result.required_driver.reset();
  result.exemption = exemption;
  str_append(result.reason, {" (", get_exemption_description(exemption), ")"});
}

// Two files are variants of each other if they share a key: a kernel, or the path without its variant tags.
std::vector<std::string> get_variant_keys(const DistributionFile& member) {
  std::vector<std::string> keys = member.file->kernels;
  if (const std::string name = remove_variant_tags(member.path); !name.empty()) keys.push_back("/" + name);
  return keys;
}

// A distribution loads the variant that is tagged with the CUDA version of the installed PyTorch, if it has one.
bool is_selected_variant(const DistributionFile& member) {
  return member.torch_cuda && has_cuda_version_tag(member.path, *member.torch_cuda);
}

void exempt_variants(const DistributionFiles& distribution, size_t gpu_index) {
  std::set<std::string> usable_keys;
  std::set<std::string> selected_keys;
  for (const DistributionFile* member : distribution) {
    if (!is_selected_variant(*member)) continue;
    for (const std::string& key : get_variant_keys(*member)) selected_keys.insert(key);
  }
  for (const DistributionFile* member : distribution) {
    if (!is_usable(member->file->results[gpu_index].verdict)) continue;
    for (const std::string& key : get_variant_keys(*member)) {
      if (is_selected_variant(*member) || selected_keys.count(key) == 0) usable_keys.insert(key);
    }
  }
  if (usable_keys.empty() && selected_keys.empty()) return;
  for (const DistributionFile* member : distribution) {
    CompatibilityResult& result = member->file->results[gpu_index];
    if (result.verdict != Verdict::Fails || member->needed) continue;
    const std::vector<std::string> keys = get_variant_keys(*member);
    const auto has_alternative = [&](const std::string& key) {
      return usable_keys.count(key) != 0 || (!is_selected_variant(*member) && selected_keys.count(key) != 0);
    };
    if (std::any_of(keys.begin(), keys.end(), has_alternative)) apply_exemption(result, Exemption::Variant);
  }
}

// A summary of the files of a distribution that are usable on one GPU.
struct UsableFiles {
  bool has_any = false;
  bool has_primary_set = false;
  bool has_architecture_specific = false;
  size_t max_fatbin_count = 0;  ///< Among the files with a primary set in which every fatbin is compatible.
};

bool is_optional_library(const CheckedFile& file, const CompatibilityResult& result, const UsableFiles& usable,
                         ComputeCapability gpu) {
  if (result.error != CudaError::NoImage || file.nvidia != nullptr) return false;
  const bool is_newer = is_for_newer_gpus(file.images, gpu);
  // libtorch_cuda_linalg.so starts at a newer GPU than the much larger libtorch_cuda.so.
  if (file.has_primary_set) return is_newer && usable.max_fatbin_count >= 2 * result.fatbins;
  // Architecture-specific PTX files are sources, of which a distribution compiles those that it needs.
  if (is_architecture_specific(file.images))
    return usable.has_any || (file.standalone && file.images[0].kind == ImageKind::Ptx);
  return (usable.has_primary_set && (is_newer || has_suffix(file.images))) ||
         (usable.has_architecture_specific && is_newer);
}

void exempt_optional_libraries(const DistributionFiles& distribution, size_t gpu_index, ComputeCapability gpu) {
  UsableFiles usable;
  for (const DistributionFile* member : distribution) {
    const CheckedFile& file = *member->file;
    const CompatibilityResult& result = file.results[gpu_index];
    // A bundled NVIDIA library shows nothing about the distribution's first-party code.
    if (!is_usable(result.verdict) || result.exemption == Exemption::Variant || file.nvidia != nullptr) continue;
    usable.has_any = true;
    usable.has_primary_set = usable.has_primary_set || file.has_primary_set;
    usable.has_architecture_specific = usable.has_architecture_specific || is_architecture_specific(file.images);
    if (file.has_primary_set && result.missing == 0)
      usable.max_fatbin_count = std::max(usable.max_fatbin_count, result.fatbins);
  }
  for (const DistributionFile* member : distribution) {
    CompatibilityResult& result = member->file->results[gpu_index];
    if (!member->needed && is_optional_library(*member->file, result, usable, gpu))
      apply_exemption(result, Exemption::OptionalLibrary);
  }
}

void exempt_torch_extras(const std::vector<DistributionFile>& files, size_t gpu_index, const Gpu& gpu) {
  const auto is_working_torch = [gpu_index](const DistributionFile& member) {
    return is_torch(get_base_name(member.path)) && member.file->results[gpu_index].verdict != Verdict::Fails;
  };
  const auto torch = std::find_if(files.begin(), files.end(), is_working_torch);
  if (torch == files.end()) return;
  for (const DistributionFile& member : files) {
    CompatibilityResult& result = member.file->results[gpu_index];
    const NvidiaFile* library = member.file->nvidia;
    // PyTorch ships one copy for every GPU in its wheel: the cuSPARSELt of 2.4 ends at 8.9.
    const bool is_bundled = !member.distribution.empty() && member.distribution == torch->distribution &&
                            library != nullptr && library->kind == NvidiaKind::TorchExtra;
    if (result.error == CudaError::NoImage && (is_bundled || is_torch_extra(library, gpu)))
      apply_exemption(result, Exemption::TorchExtra);
  }
}

void apply_context_exemptions(const DistributionFile& member, CompatibilityResult& result, const Gpu& gpu) {
  if (result.error == CudaError::NoImage && member.is_cache_entry) apply_exemption(result, Exemption::Variant);
  if (result.error == CudaError::NoImage && member.add_on_from && gpu.cc >= *member.add_on_from)
    apply_exemption(result, Exemption::AddOn);
  const bool has_newer_driver = result.required_driver && member.compat_cuda >= result.required_driver;
  if (has_newer_driver && result.with_new_driver != Verdict::Fails && supports_forward_compatibility(gpu.name))
    apply_exemption(result, Exemption::ForwardCompatibility, Verdict::Uncertain);
}

// A Grace superchip has the compute capability of a discrete GPU, so only its name identifies it.
bool is_grace_superchip(const Gpu& gpu) {
  const std::string name = to_lower(gpu.name);
  for (std::string_view rest = name; !rest.empty();) {
    if (is_one_of(consume_token(rest, " -_"), "gh200 gb200 gb300")) return true;
  }
  return false;
}

// A bare compute capability does not identify a machine.
void check_host_processor(const DistributionFile& member, CompatibilityResult& result, const Gpu& gpu) {
  if (member.file->host.processor != Host::X86_64 || !is_physical_gpu(gpu) || gpu.name.empty()) return;
  if (!is_grace_superchip(gpu) && !(member.from_wheel && is_only_on_arm(gpu.cc))) return;
  result = {Verdict::Fails, CudaError::None, {}, result.fatbins};
  result.reason =
      str_cat({"it is for ", format_platform(member.file->host), ", and ", gpu.name, " is in aarch64 machines"});
}

}  // namespace

bool supports_forward_compatibility(std::string_view product) {
  const std::string name = to_lower(product);
  const auto product_lines = {"geforce", "rtx", "gtx", "titan", "quadro"};
  return std::none_of(product_lines.begin(), product_lines.end(),
                      [&name](const char* line) { return contains(name, line); });
}

void describe_file(const CompatibilityChecker& checker, std::string_view path, Decompressor decompress,
                   CheckedFile& file) {
  const Binary& binary = checker.binary();
  file.images = checker.collect_targets();
  file.host = binary.host;
  file.standalone = binary.standalone;
  file.program = binary.is_executable;
  file.has_primary_set = checker.has_primary_set();
  file.nvidia = binary.nvidia;
  if (checker.fatbins().empty() || (!binary.standalone && remove_variant_tags(path).empty())) return;
  file.kernels = get_kernel_names(binary, *checker.fatbins()[0], decompress);
}

void apply_distribution_policy(const std::vector<DistributionFile>& files, const Gpus& gpus, HostCheck host_check) {
  std::map<std::string_view, DistributionFiles> distributions;
  for (const DistributionFile& member : files) {
    if (!member.distribution.empty()) distributions[member.distribution].push_back(&member);
  }
  for (size_t i = 0; i < gpus.size(); ++i) {
    for (const auto& [name, distribution] : distributions) {
      exempt_variants(distribution, i);
      exempt_optional_libraries(distribution, i, gpus[i].cc);
    }
    exempt_torch_extras(files, i, gpus[i]);
    for (const DistributionFile& member : files) {
      apply_context_exemptions(member, member.file->results[i], gpus[i]);
      if (host_check == HostCheck::On) check_host_processor(member, member.file->results[i], gpus[i]);
    }
  }
}

void exempt_architecture_specific_dependencies(const std::vector<CheckedFile*>& dependencies,
                                               const std::vector<CheckedFile*>& dependents) {
  for (size_t i = 0; !dependencies.empty() && i < dependencies[0]->results.size(); ++i) {
    const auto is_usable_file = [i](const CheckedFile* file) { return is_usable(file->results[i].verdict); };
    if (std::none_of(dependents.begin(), dependents.end(), is_usable_file)) continue;
    for (CheckedFile* dependency : dependencies) {
      if (dependency->results[i].error == CudaError::NoImage && is_architecture_specific(dependency->images))
        apply_exemption(dependency->results[i], Exemption::Suffixed);
    }
  }
}

}  // namespace cuda_arch
