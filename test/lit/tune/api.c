// The C API: an online loop stays right through configurations that are wrong, crash or hang.
// RUN: cc -I%build/include -c %s -o %t.o && ocelot-ld %t.o -o %t
// RUN: %t %S/Inputs/add.cu 2>&1 | FileCheck %s
#include <ocelot/tune.h>
#include <stdio.h>

enum { N = 256, STEPS = 10 };
static void *out, *in, *spin;
static float host[N], bias;

static OcelotStatus launch(OcelotTrial *trial, void *kernel) {
    unsigned block = (unsigned)ocelot_trial_integer(trial, "BLOCK");
    ocelot_trial_set_variable(trial, "bias", &bias, sizeof bias);
    return ocelot_trial_launch(trial, kernel, (OcelotLaunch){{.x = N / block}, {.x = block}, block * sizeof(float)},
                               (void *[]){&out, &in, &(int){N}, &spin});
}

static OcelotStatus add_on_host(OcelotTrial *trial, void *unused) {
    (void)unused;
    float sums[N];
    ocelot_trial_copy(trial, sums, out, sizeof sums);
    for (int i = 0; i < N; i++)
        sums[i] += 2 * (float)i + bias;
    return ocelot_trial_copy(trial, out, sums, sizeof sums);
}

static OcelotTuner *describe(const char *source, const char *kernel, const char *modes) {
    OcelotTuner *tuner = ocelot_tuner_create(source, launch, (void *)kernel);
    ocelot_tuner_parameter(tuner, "MODE", modes, NULL);
    ocelot_tuner_parameter(tuner, "BLOCK", "[64]", NULL);
    ocelot_tuner_buffer(tuner, out, sizeof host, OCELOT_OUTPUT_FLOAT);
    ocelot_tuner_buffer(tuner, in, sizeof host, OCELOT_INPUT);
    ocelot_tuner_buffer(tuner, spin, sizeof(int), OCELOT_INPUT);
    ocelot_tuner_reference(tuner, add_on_host);
    ocelot_tuner_option(tuner, "compiler", "clang");
    ocelot_tuner_option(tuner, "flags", "-DINSTANTIATE");
    ocelot_tuner_option(tuner, "timeout", "2");
    return tuner;
}

/* Each step adds 2 * i and its own number. */
static int count_right(int steps) {
    int right = 0, biases = steps * (steps - 1) / 2;
    ocelot_copy(host, out, sizeof host);
    for (int i = 0; i < N; i++)
        right += host[i] == (float)(2 * i * steps + biases);
    return right;
}

static void search(OcelotTuner *tuner) {
    OcelotStatus status = ocelot_tuner_search(tuner);
    printf("status %d, mode %s\n", status, ocelot_tuner_best(tuner, "MODE") ?: "none");
    ocelot_tuner_destroy(tuner);
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    for (int i = 0; i < N; i++)
        host[i] = (float)i;
    if (argc < 2 || ocelot_allocate(&out, sizeof host) || ocelot_allocate(&in, sizeof host) ||
        ocelot_allocate(&spin, sizeof(int)) || ocelot_fill(out, 0, sizeof host) || ocelot_fill(spin, 0, sizeof(int)) ||
        ocelot_copy(in, host, sizeof host))
        return 1;

    // CHECK-COUNT-5: status 0, 256 right, done 0
    // CHECK-COUNT-4: status 0, 256 right, done 1
    // CHECK:         mode 0
    OcelotTuner *tuner = describe(argv[1], "add", "[1, 2, 3, 0, 4]");
    for (int step = 0; step < STEPS; step++) {
        bias = (float)step;
        OcelotStatus status = ocelot_tuner_step(tuner);
        printf("status %d, %d right, done %d\n", status, count_right(step + 1), ocelot_tuner_is_done(tuner));
    }
    search(tuner);

    // An offline search leaves the buffers alone.
    // CHECK-NEXT: status 0, mode 0
    // CHECK-NEXT: 256 right
    search(describe(argv[1], "add", "[4, 0]"));
    printf("%d right\n", count_right(STEPS));

    // CHECK-NEXT: warning: no configuration of {{.*}} is correct; the first: buffer 0[255] is
    // CHECK-NEXT: status 719, mode none
    search(describe(argv[1], "add", "[4]"));
    // CHECK-NEXT: error: ocelot_trial_launch: 'sum' is not the name of one kernel; the source has add<float>(
    // CHECK-NEXT: status 1, mode none
    search(describe(argv[1], "sum", "[0]"));
    // CHECK-NEXT: error: ocelot_tuner_parameter: the values of 'MODE': expected ']' at the end
    // CHECK-NEXT: status 1, mode none
    search(describe(argv[1], "add", "[0"));
    // CHECK-NEXT: error: ocelot_tuner_create: cannot read 'absent.cu'
    // CHECK-NEXT: status 1, mode none
    search(describe("absent.cu", "add", "[0]"));
}
