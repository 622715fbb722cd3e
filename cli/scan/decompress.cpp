#include "cli/scan/decompress.h"

#include <lz4.h>
#include <zstd.h>

#include <memory>
#include <new>

namespace cuda_arch {

bool decompress_image(Codec codec, std::string_view compressed, std::string& out) {
  const int size = static_cast<int>(out.size());
  if (codec == Codec::Lz4) {
    return LZ4_decompress_safe_partial(compressed.data(), out.data(), static_cast<int>(compressed.size()), size,
                                       size) == size;
  }
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  const size_t frame_size = ZSTD_findFrameCompressedSize(compressed.data(), compressed.size());
  return ZSTD_isError(frame_size) == 0 &&
         ZSTD_isError(ZSTD_decompressDCtx(context.get(), out.data(), out.size(), compressed.data(), frame_size)) == 0;
}

}  // namespace cuda_arch
