# A Makefile that hard-codes sm_70, which CUDA 13 rejects. To build it unmodified: cuda-arch build -- make
NVCC ?= nvcc
HERE := $(dir $(lastword $(MAKEFILE_LIST)))

saxpy: $(HERE)../minimal/saxpy.cu
	$(NVCC) -gencode arch=compute_70,code=sm_70 $< -o $@

clean:
	rm -f saxpy
