// The compute capabilities that TORCH_CUDA_ARCH_LIST accepts in PyTorch 2.11 to 2.16. It also accepts the suffix `a` for
// 9.0 and later, but never the suffix `f`.
{3, 5}, {3, 7},
{5, 0}, {5, 2}, {5, 3},
{6, 0}, {6, 1}, {6, 2},
{7, 0}, {7, 2}, {7, 5},
{8, 0}, {8, 6}, {8, 7}, {8, 9},
{9, 0},
{10, 0}, {10, 3},
{11, 0},
{12, 0}, {12, 1},
