#include "verify/ctest/gpu_test.h"

namespace cuda_arch {
namespace {

// A test cannot request one of several resource types from CTest, and a GPU in two types would be allocated twice. A
// type therefore consists of the GPUs that are eligible for the same tests, and each test gets the least loaded types.
struct ResourceType {
  std::string eligible_tests;  ///< One character for each test: y if the GPUs are eligible, and otherwise n.
  std::string json_entries;
  int gpu_count = 0;
  long long allocated_slots = 0;
  int assigned_count = 0;  ///< The number of GPUs that are assigned to the current test.
};
using ResourceTypes = std::vector<ResourceType>;

ResourceTypes make_resource_types(const BuiltTarget& built, const std::vector<std::string_view>& tests) {
  GpuEligibility eligibility(built.tree);
  ResourceTypes types;
  for (const Gpu& gpu : detect_visible_gpus(built).gpus) {
    std::string eligible_tests;
    for (const std::string_view test : tests)
      eligible_tests += eligibility.is_eligible(parse_gpu_test(test), gpu) ? 'y' : 'n';
    size_t type_index = 0;
    while (type_index < types.size() && types[type_index].eligible_tests != eligible_tests) ++type_index;
    if (type_index == types.size()) types.push_back({eligible_tests, {}});
    append_list_item(types[type_index].json_entries, ", ", {R"({"id": ")", gpu.ordinal, R"(", "slots": 100})"});
    ++types[type_index].gpu_count;
  }
  return types;
}

// Returns the test's RESOURCE_GROUPS property, or "" if too few GPUs are eligible.
std::string assign_resource_groups(const GpuTest& test, size_t test_index, ResourceTypes& types) {
  // CTest may allocate one GPU to two groups if their slots total at most 100.
  constexpr int kMinExclusiveSlots = 51;
  const int slots = test.gpu_count > 1 && test.percent < kMinExclusiveSlots ? kMinExclusiveSlots : test.percent;
  for (ResourceType& type : types) type.assigned_count = 0;
  std::string groups;
  for (int group = 0; group < test.gpu_count; ++group) {
    ResourceType* least_loaded = nullptr;
    for (ResourceType& type : types) {
      if (type.eligible_tests[test_index] != 'y' || type.assigned_count == type.gpu_count) continue;
      if (least_loaded == nullptr ||
          type.allocated_slots * least_loaded->gpu_count < least_loaded->allocated_slots * type.gpu_count)
        least_loaded = &type;
    }
    if (least_loaded == nullptr) return {};
    ++least_loaded->assigned_count;
    least_loaded->allocated_slots += slots;
    append_list_item(groups, ";", {kResourceTypePrefix, static_cast<size_t>(least_loaded - types.data()), ":", slots});
  }
  return groups;
}

}  // namespace

void allocate_gpus(const BuiltTarget& built) {
  const std::vector<std::string_view> tests = built.tree.project().get_values("gpu_test");
  ResourceTypes types = make_resource_types(built, tests);
  std::string members;
  for (size_t i = 0; i < types.size(); ++i)
    append_list_item(members, ", ", {"\"", kResourceTypePrefix, i, "\": [", types[i].json_entries, "]"});
  print_line({"set(cuda_arch_resources [=[{", members, "}]=])"});
  for (size_t i = 0; i < tests.size(); ++i) {
    const GpuTest test = parse_gpu_test(tests[i]);
    print_line({"set(cuda_arch_groups_", test.number, " \"", assign_resource_groups(test, i, types), "\")"});
  }
}

}  // namespace cuda_arch
