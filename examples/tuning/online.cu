// One step of n damped springs. The tuner defines BLOCK and PER_THREAD.
__global__ void advance(float *positions, float *speeds, float dt, int n) {
    for (int j = 0; j < PER_THREAD; j++) {
        int i = (blockIdx.x * PER_THREAD + j) * BLOCK + threadIdx.x;
        if (i < n) {
            speeds[i] -= dt * (positions[i] + 0.25f * speeds[i]);
            positions[i] += dt * speeds[i];
        }
    }
}
