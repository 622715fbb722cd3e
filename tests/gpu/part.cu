__global__ void part_kernel(int* out) { *out += 2; }

void launch_part(int* out) { part_kernel<<<1, 1>>>(out); }
