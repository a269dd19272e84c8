/* Tunes a simulation while it runs. The loop is the same before and after the search has ended.
 *
 *     online online.cu */
#include <math.h>
#include <ocelot/tune.h>
#include <stdio.h>

enum { SPRINGS = 100000, STEPS = 100 };
static const float DT = 0.01F;

typedef struct Springs {
    void *positions, *speeds;
} Springs;

static OcelotStatus launch(OcelotTrial *trial, void *context) {
    Springs *springs = context;
    unsigned block = (unsigned)ocelot_trial_integer(trial, "BLOCK");
    unsigned share = block * (unsigned)ocelot_trial_integer(trial, "PER_THREAD");
    OcelotLaunch shape = {.grid = {.x = (SPRINGS + share - 1) / share}, .block = {.x = block}};
    return ocelot_trial_launch(trial, "advance", shape,
                               (void *[]){&springs->positions, &springs->speeds, &(float){DT}, &(int){SPRINGS}});
}

static float first_position(int spring) {
    return (float)spring / SPRINGS;
}

static float last_position(int spring) {
    float position = first_position(spring), speed = 0;
    for (int step = 0; step < STEPS; step++) {
        speed -= DT * (position + 0.25F * speed);
        position += DT * speed;
    }
    return position;
}

int main(int argc, char **argv) {
    static float positions[SPRINGS];
    Springs springs;
    for (int i = 0; i < SPRINGS; i++)
        positions[i] = first_position(i);
    if (ocelot_allocate(&springs.positions, sizeof positions) || ocelot_allocate(&springs.speeds, sizeof positions) ||
        ocelot_copy(springs.positions, positions, sizeof positions) || ocelot_fill(springs.speeds, 0, sizeof positions))
        return 1;

    OcelotTuner *tuner = ocelot_tuner_create(argc > 1 ? argv[1] : "online.cu", launch, &springs);
    ocelot_tuner_parameter(tuner, "BLOCK", "[32, 256]", NULL);
    ocelot_tuner_parameter(tuner, "PER_THREAD", "[1, 4]", NULL);
    ocelot_tuner_buffer(tuner, springs.positions, sizeof positions, OCELOT_OUTPUT_FLOAT);
    ocelot_tuner_buffer(tuner, springs.speeds, sizeof positions, OCELOT_OUTPUT_FLOAT);
    int searching_steps = 0;
    for (int step = 0; step < STEPS; step++) {
        if (ocelot_tuner_step(tuner) != OCELOT_OK)
            return 1;
        searching_steps += !ocelot_tuner_is_done(tuner);
    }
    printf("online: BLOCK=%s PER_THREAD=%s from step %d on\n", ocelot_tuner_best(tuner, "BLOCK"),
           ocelot_tuner_best(tuner, "PER_THREAD"), searching_steps + 1);
    ocelot_tuner_destroy(tuner);

    if (ocelot_copy(positions, springs.positions, sizeof positions))
        return 1;
    int right = 0;
    for (int i = 0; i < SPRINGS; i++)
        right += fabsf(positions[i] - last_position(i)) < 1e-5F;
    printf("online: %d of %d springs are where they should be\n", right, SPRINGS);
    return right != SPRINGS;
}
