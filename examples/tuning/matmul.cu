// C = A * B for n x n matrices. The tuner defines BLOCK_X, BLOCK_Y, ROWS, COLUMNS and UNROLL.
// Each thread computes ROWS x COLUMNS elements of C.
__global__ void matmul(float *c, const float *a, const float *b, int n) {
    int row = (blockIdx.y * BLOCK_Y + threadIdx.y) * ROWS;
    int column = blockIdx.x * BLOCK_X * COLUMNS + threadIdx.x;
    float sums[ROWS][COLUMNS] = {};
#pragma unroll UNROLL
    for (int k = 0; k < n; k++)
        for (int i = 0; i < ROWS; i++)
            for (int j = 0; j < COLUMNS; j++)
                sums[i][j] += a[(row + i) * n + k] * b[k * n + column + j * BLOCK_X];
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            c[(row + i) * n + column + j * BLOCK_X] = sums[i][j];
}

__global__ void plain_matmul(float *c, const float *a, const float *b, int n) {
    int row = blockIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
