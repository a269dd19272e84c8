/* Tunes two kernels as one, since they share a data layout. A host function says what is right.
 *
 *     pipeline pipeline.cu */
#include <ocelot/tune.h>
#include <stdio.h>

enum { SAMPLES = 100000, FEATURES = 8 };

typedef struct Pipeline {
    void *samples, *features, *scores; /* On the device. */
    float host_samples[SAMPLES];
} Pipeline;

static OcelotLaunch cover_samples(OcelotTrial *trial, const char *block_size) {
    unsigned block = (unsigned)ocelot_trial_integer(trial, block_size);
    return (OcelotLaunch){.grid = {.x = (SAMPLES + block - 1) / block}, .block = {.x = block}};
}

static OcelotStatus launch(OcelotTrial *trial, void *context) {
    Pipeline *pipeline = context;
    int n = SAMPLES;
    ocelot_trial_launch(trial, "expand", cover_samples(trial, "EXPAND_BLOCK"),
                        (void *[]){&pipeline->features, &pipeline->samples, &n});
    return ocelot_trial_launch(trial, "score", cover_samples(trial, "SCORE_BLOCK"),
                               (void *[]){&pipeline->scores, &pipeline->features, &n});
}

static OcelotStatus score_on_host(OcelotTrial *trial, void *context) {
    static float scores[SAMPLES];
    const Pipeline *pipeline = context;
    for (int i = 0; i < SAMPLES; i++) {
        scores[i] = 0;
        for (int feature = FEATURES; feature > 0; feature--)
            scores[i] = scores[i] * pipeline->host_samples[i] + (float)feature;
    }
    return ocelot_trial_copy(trial, pipeline->scores, scores, sizeof scores);
}

int main(int argc, char **argv) {
    static Pipeline pipeline;
    size_t bytes = sizeof pipeline.host_samples;
    for (int i = 0; i < SAMPLES; i++)
        pipeline.host_samples[i] = (float)i / SAMPLES;
    if (ocelot_allocate(&pipeline.samples, bytes) || ocelot_allocate(&pipeline.features, FEATURES * bytes) ||
        ocelot_allocate(&pipeline.scores, bytes) || ocelot_copy(pipeline.samples, pipeline.host_samples, bytes))
        return 1;

    OcelotTuner *tuner = ocelot_tuner_create(argc > 1 ? argv[1] : "pipeline.cu", launch, &pipeline);
    ocelot_tuner_parameter(tuner, "PLANAR", "[0, 1]", NULL);
    /* Neither block size affects the other's kernel, so the second is searched by itself. */
    ocelot_tuner_parameter(tuner, "EXPAND_BLOCK", "[32, 256]", NULL);
    ocelot_tuner_parameter(tuner, "SCORE_BLOCK", "[32, 256]", "score");
    ocelot_tuner_buffer(tuner, pipeline.samples, bytes, OCELOT_INPUT);
    ocelot_tuner_buffer(tuner, pipeline.features, FEATURES * bytes, OCELOT_SCRATCH);
    ocelot_tuner_buffer(tuner, pipeline.scores, bytes, OCELOT_OUTPUT_FLOAT);
    ocelot_tuner_reference(tuner, score_on_host);
    ocelot_tuner_option(tuner, "quiet", "no");
    OcelotStatus status = ocelot_tuner_search(tuner);
    if (status == OCELOT_OK)
        printf("pipeline: use PLANAR=%s\n", ocelot_tuner_best(tuner, "PLANAR"));
    ocelot_tuner_destroy(tuner);
    return status != OCELOT_OK;
}
