// Maps the name of a product or a cloud instance type to a compute capability.
#pragma once

#include "probe/base/error.h"
#include "probe/cuda/version_number.h"

namespace cuda_arch {

/// A row of probe/data/gpus.inc.
struct Product {
  const char* name;
  ComputeCapability cc;
};

struct CatalogMatch {
  static constexpr int kMaxCandidateCount = 32;
  std::optional<ComputeCapability> cc{};  ///< Empty if the name is unknown or ambiguous.
  const char* name = "";                  ///< The product's name in the catalog.
  int count = 0;                          ///< The number of candidates: 0 if the name is unknown, above 1 if ambiguous.
  const Product* candidates[kMaxCandidateCount] = {};  ///< One for each compute capability.
};

/// Looks up a name from a driver, a scheduler or a user. Case, punctuation, vendor names, memory sizes, form factors
/// and MIG profiles are ignored. The model must match exactly, since A10, A100 and A1000 differ. A name that is
/// truncated with "..." matches if all its completions have the same compute capability. `provider:type` is a cloud
/// instance type.
CatalogMatch find_gpu(std::string_view name);
/// Like `find_gpu`, without cloud instance types.
CatalogMatch find_product(std::string_view name);
/// Returns "Quadro RTX 6000 (7.5), RTX 6000 Ada Generation (8.9)".
std::string describe_candidates(const CatalogMatch& match);

/// Whether `match` has candidates and none of them has the compute capability `cc`.
bool is_contradiction(const CatalogMatch& match, ComputeCapability cc);
std::string explain_contradiction(std::string_view name, const CatalogMatch& match, ComputeCapability cc);

/// Returns the error for a `name` whose `match` has no compute capability. The suggested name is the nearest product,
/// or the nearest of the space-separated `keywords`.
ErrorDetail explain_no_match(std::string_view name, const CatalogMatch& match, std::string_view keywords = {});

}  // namespace cuda_arch
