# A CUDA program that uses MPI. With Ocelot's tools in PATH:  make && mpirun -n 4 ./jacobi

NVCC ?= ocelot-nvcc

jacobi: jacobi.cu
	$(NVCC) -O2 -ccbin mpicxx $< -o $@
