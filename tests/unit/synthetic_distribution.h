// Synthetic files whose cubins have symbol tables, so that every policy can read their kernel names.
#pragma once

#include <elf.h>

#include <map>

#include "tests/unit/synthetic_fatbins.h"
#include "verify/compatibility/distribution_policy.h"

namespace cuda_arch {

/// Returns a cubin that has only a symbol table, with one kernel.
inline std::string make_cubin_bytes(const std::string& kernel) {
  struct Layout {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    Elf64_Sym symbols[2];
  } layout{};
  constexpr unsigned char kEntryPoint = 0x10;
  std::ranges::copy(std::string_view("\177ELF\2\1\1"), layout.header.e_ident);
  layout.header.e_machine = EM_CUDA;
  layout.header.e_shoff = offsetof(Layout, sections);
  layout.header.e_shentsize = sizeof(Elf64_Shdr);
  layout.header.e_shnum = 3;
  layout.header.e_shstrndx = 2;
  layout.sections[1] = {0, SHT_SYMTAB,       0, 0, offsetof(Layout, symbols), sizeof layout.symbols, 2, 0,
                        8, sizeof(Elf64_Sym)};
  layout.sections[2] = {0, SHT_STRTAB, 0, 0, sizeof layout, kernel.size() + 2, 0, 0, 1, 0};
  layout.symbols[1] = {1, STT_FUNC, kEntryPoint, 1, 0, 0};
  return std::string(reinterpret_cast<const char*>(&layout), sizeof layout) + '\0' + kernel + '\0';
}

/// Parses "80;90|75=_Z1fILi2EEvv|~100|none", which has one fatbin of cubins for each list. `~` marks embedded data.
/// Each fatbin has a unique kernel unless `=` names one, and `=?` makes its kernel names unreadable.
inline Binary parse_synthetic_binary(std::string_view name, std::string_view lists) {
  Binary binary;
  binary.nvidia = find_nvidia_file(name);
  while (!lists.empty()) {
    std::string_view kernel = consume_token(lists, "|");
    std::string_view list = consume_token(kernel, "=");
    const FatbinRole role = remove_prefix(list, "~") ? FatbinRole::Embedded : FatbinRole::Ordinary;
    const std::string unique_kernel = std::format("{}_{}", name, binary.fatbins.size());
    const std::string cubin =
        kernel == "?" ? "" : make_cubin_bytes(kernel.empty() ? unique_kernel : std::string(kernel));
    Fatbin& fatbin = binary.fatbins.emplace_back(std::vector<FatbinEntry>(), role, binary.sections.size());
    binary.sections.push_back({Reader::from_bytes(cubin, std::string(name)), "", ""});
    for (const ArchTarget target : list == "none" ? ArchSet() : parse_test_targets(list)) {
      if (target.kind == ImageKind::Cubin) fatbin.entries.emplace_back(target).stored_size = cubin.size();
    }
  }
  return binary;
}

using SyntheticFiles = std::map<std::string, Binary>;

/// Parses "a.so: 80|90 b.so: ~75".
inline SyntheticFiles parse_synthetic_files(std::string_view text) {
  SyntheticFiles files;
  while (!text.empty()) {
    std::string_view name = consume_token(text, " ");
    remove_suffix(name, ":");
    files.emplace(name, parse_synthetic_binary(name, consume_token(text, " ")));
  }
  return files;
}

/// Returns the worst result among `files`, which form one distribution.
inline CompatibilityResult check_synthetic_distribution(const SyntheticFiles& files, const Gpu& gpu, Policy policy,
                                                        std::optional<CudaVersion> compat_cuda = {}) {
  std::vector<CheckedFile> checked(files.size());
  std::vector<DistributionFile> distribution_files;
  for (const auto& [path, binary] : files) {
    CompatibilityChecker checker(binary, nullptr);
    CheckedFile& file = checked[distribution_files.size()];
    describe_file(checker, path, nullptr, file);
    file.results.push_back(checker.check(gpu, policy));
    distribution_files.push_back(
        {.file = &file, .path = path, .distribution = "distribution", .compat_cuda = compat_cuda});
  }
  apply_distribution_policy(distribution_files, {gpu});
  return std::ranges::max(checked, {}, [](const CheckedFile& file) { return get_severity(file.results[0].verdict); })
      .results[0];
}

}  // namespace cuda_arch
