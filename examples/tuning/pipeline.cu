// Two kernels that must agree on the layout of the features between them. The tuner defines PLANAR and the block sizes.
enum { FEATURES = 8 };

static __device__ int place(int sample, int feature, int n) {
    return PLANAR ? feature * n + sample : sample * FEATURES + feature;
}

// Each sample's first powers.
__global__ void expand(float *features, const float *samples, int n) {
    int sample = blockIdx.x * EXPAND_BLOCK + threadIdx.x;
    float power = 1;
    for (int feature = 0; sample < n && feature < FEATURES; feature++, power *= samples[sample])
        features[place(sample, feature, n)] = power;
}

// Their weighted sum.
__global__ void score(float *scores, const float *features, int n) {
    int sample = blockIdx.x * SCORE_BLOCK + threadIdx.x;
    if (sample >= n)
        return;
    float sum = 0;
    for (int feature = 0; feature < FEATURES; feature++)
        sum += (feature + 1) * features[place(sample, feature, n)];
    scores[sample] = sum;
}
