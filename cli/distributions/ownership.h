// Finds the distribution that owns a file: by pip's RECORD, conda-meta, an editable install, or the enclosing archive.
#pragma once

#include "cli/distributions/metadata.h"

namespace cuda_arch {

/// Returns one distribution for each of the `locations`. Its kind is `None` if the file has no owner.
std::vector<Distribution> find_owners(const MetadataFiles& metadata_files, const std::vector<Location>& locations);

}  // namespace cuda_arch
