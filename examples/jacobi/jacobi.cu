// Heat spreads from the top edge of a square plate. Each MPI rank owns a band of rows, and after every step trades its
// outer rows with its neighbours. The device pointers go straight to MPI.
#include <cstdio>
#include <mpi.h>
#include <vector>

#define CHECK(call)                                                                                                    \
    if (cudaError_t error = (call)) {                                                                                  \
        fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error));                                                 \
        MPI_Abort(MPI_COMM_WORLD, 1);                                                                                  \
    }

constexpr int SIZE = 250, STEPS = 200;

// A band has a halo row above its own rows, and another below. The first and last columns stay cold.
__global__ void relax(const double *from, double *to, int rows) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y + 1, at = y * SIZE + x;
    if (x > 0 && x < SIZE - 1 && y <= rows)
        to[at] = ((from[at - 1] + from[at + 1]) + (from[at - SIZE] + from[at + SIZE])) / 4;
}

// It starts with ripples, so that every halo matters from the first step on.
__global__ void start(double *band, int first_row) {
    int x = threadIdx.x, y = first_row + blockIdx.x - 1;
    bool is_cold = x == 0 || x == SIZE - 1 || y == SIZE;
    band[blockIdx.x * SIZE + x] = y < 0 ? 100 : is_cold ? 0 : (7 * x + y * y) % 31;
}

static void shift(double *row, int to, double *halo, int from) {
    MPI_Sendrecv(row, SIZE, MPI_DOUBLE, to, 0, halo, SIZE, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// The sum is taken in one order, so it is the same to the last bit for any number of ranks.
static void print_result(const std::vector<double> &plate) {
    double sum = 0;
    for (size_t i = 0; i < plate.size(); i++)
        sum += plate[i] * double(i % 17 + 1);
    printf("after %d steps: centre %.17g, checksum %.17g\n", STEPS, plate[SIZE / 2 * SIZE + SIZE / 2], sum);
}

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    std::vector<int> starts, counts;
    for (int i = 0; i < ranks; i++) {
        starts.push_back(i * SIZE / ranks * SIZE);
        counts.push_back((i + 1) * SIZE / ranks * SIZE - starts[i]);
    }
    int rows = counts[rank] / SIZE;
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

    double *bands[2];
    for (double *&band : bands) {
        CHECK(cudaMalloc(&band, (rows + 2) * SIZE * sizeof(double)));
        start<<<rows + 2, SIZE>>>(band, starts[rank] / SIZE);
    }
    for (int step = 0; step < STEPS; step++) {
        double *band = bands[(step + 1) % 2];
        relax<<<dim3((SIZE + 31) / 32, (rows + 7) / 8), dim3(32, 8)>>>(bands[step % 2], band, rows);
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize()); // MPI knows nothing of streams.
        shift(band + SIZE, above, band + (rows + 1) * SIZE, below);
        shift(band + rows * SIZE, below, band, above);
    }

    std::vector<double> plate(SIZE * SIZE);
    MPI_Gatherv(bands[STEPS % 2] + SIZE, counts[rank], MPI_DOUBLE, plate.data(), counts.data(), starts.data(),
                MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (rank == 0)
        print_result(plate);
    MPI_Finalize();
}
