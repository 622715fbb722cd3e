// Strings that identify a statically linked NVIDIA library with per-generation fatbins: the environment variables that it
// reads. Each is at most 64 bytes long.
"CUBLAS_LOGINFO_DBG", "CUBLASLT_LOG_MASK", "CUSPARSE_LOG_MASK", "CUSOLVERDN_LOG_MASK", "CUDNN_LOGDEST_DBG",
"CUTENSOR_LOG_MASK",
