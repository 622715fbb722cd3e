// {normalized distribution name, the oldest compute capability on which it is documented to work without its kernels}
// The GPU images do not show whether a distribution requires its kernels, as FlashAttention 3 does, or only runs faster
// with them.
{"flashinfer-cubin", {7, 5}},  // FlashInfer compiles missing kernels at run time.
{"nixl-cu12", {5, 0}},         // Only optional back ends have kernels.
{"nixl-cu13", {5, 0}},
{"torchao", {5, 0}},           // Each of its two extensions implements one data type.
