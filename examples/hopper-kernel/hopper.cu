// wgmma requires sm_90a: this file compiles for no other architecture, not even compute_90.

__global__ void hopper_kernel(int* out) {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  if (threadIdx.x == 0) *out = 90;
}

// One warp group is 128 threads.
void launch_hopper(int* out) { hopper_kernel<<<1, 128>>>(out); }
