/* Runs instructions on many inputs, and compares their results with C functions. A test defines cases().
 *
 * An instruction reads %a, %b, %c and %e and writes %d. Each comes in the widths 16, 32 and 64, as in %a32, and as
 * a predicate, as in %ap. %dp and %dq land in bits 32 and 33 of the result. */
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define EACH(name, ...)                                                                                                \
    for (const char *name##_all[] = {__VA_ARGS__, NULL}, **name##_at = name##_all, *name; (name = *name##_at);         \
         name##_at++)

enum { TRIALS = 2048, SOURCES = 4, CASES_PER_KERNEL = 8, MAX_CASES = 2000, BLOCK = 128 };

typedef uint64_t u64;
typedef __int128 i128;

/* Fills the sources of one trial. */
typedef void Sampler(u64 x[SOURCES], unsigned trial);
/* Returns the right result. It is told the actual one, to accept it where there is a choice. */
typedef u64 Oracle(const u64 x[SOURCES], u64 got);

typedef struct Type {
    char kind; /* b, u, s or f */
    int bits, lanes;
    int exponent_bits, fraction_bits;
} Type;

typedef struct Case {
    char *text;
    Sampler *sample;
    Oracle *oracle;
} Case;

static Case all_cases[MAX_CASES];
static unsigned case_count;

/* The case at hand: its text, its first mnemonic with a dot at each end, and that mnemonic's types. */
__attribute__((unused)) static const char *text = "";
static char mnemonic[128];
static Type types[4];

__attribute__((format(printf, 3, 4))) static void check(Sampler *sample, Oracle *oracle, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (case_count == MAX_CASES || vasprintf(&all_cases[case_count].text, format, args) < 0)
        abort();
    va_end(args);
    all_cases[case_count].sample = sample;
    all_cases[case_count++].oracle = oracle;
}

/* Whether the opcode or a modifier is this word. */
static inline bool has(const char *word) {
    size_t length = strlen(word);
    for (const char *at = mnemonic; (at = strstr(at + 1, word));)
        if (at[-1] == '.' && at[length] == '.')
            return true;
    return false;
}

/* Returns a type of no bits for any other word. */
static inline Type type_named(const char *name) {
    static const struct {
        const char *name;
        Type type;
    } floats[] = {{"f16", {'f', 16, 1, 5, 10}}, {"bf16", {'f', 16, 1, 8, 7}},  {"tf32", {'f', 32, 1, 8, 10}},
                  {"f32", {'f', 32, 1, 8, 23}}, {"f64", {'f', 64, 1, 11, 52}}, {"e4m3", {'f', 8, 1, 4, 3}},
                  {"e5m2", {'f', 8, 1, 5, 2}}};
    Type type = {name[0], strchr("bus", name[0]) ? atoi(name + 1) : 0, 1, 0, 0};
    for (size_t i = 0; i < COUNT_OF(floats); i++)
        if (strncmp(name, floats[i].name, strlen(floats[i].name)) == 0)
            type = floats[i].type;
    type.lanes = strstr(name, "x2") ? 2 : 1;
    return type;
}

/* The width of the register that holds a type. */
static inline int width(const char *name) {
    Type type = type_named(name);
    return type.bits * type.lanes < 16 ? 16 : type.bits * type.lanes;
}

static inline u64 random_bits(void) {
    static u64 state = 1;
    u64 x = state += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

static inline u64 low_bits(i128 x, int bits) {
    return (u64)x & ~0ULL >> (64 - bits);
}

static inline i128 extend(u64 x, int bits, bool is_signed) {
    i128 value = low_bits(x, bits);
    return is_signed && value >> (bits - 1) ? value - ((i128)1 << bits) : value;
}

static inline i128 value_of(u64 x, Type type) {
    return extend(x, type.bits, type.kind == 's');
}

static inline i128 clamp_to(i128 x, int bits, bool is_signed) {
    i128 high = ((i128)1 << (bits - is_signed)) - 1, low = is_signed ? -high - 1 : 0;
    return x < low ? low : x > high ? high : x;
}

/* Small numbers, those next to a power of two, and any others. */
static inline void integers(u64 x[SOURCES], unsigned trial) {
    for (int i = 0; i < SOURCES; i++) {
        u64 dice = random_bits(), edge = (1ULL << (dice >> 8) % 8 * 8 << (dice >> 16) % 2 * 7) + (dice >> 24) % 3 - 1;
        u64 choices[] = {random_bits(), edge, -edge, (dice >> 8) % 70, (dice >> 8) % 3 - 1};
        x[i] = choices[trial % 4 == 0 ? 0 : dice % COUNT_OF(choices)];
    }
}

static void cases(void);

#ifdef WRITE_PTX
static void write_case(unsigned index) {
    puts("{\n.reg .pred %ap, %bp, %cp, %ep, %dp, %dq;");
    for (int bits = 16; bits <= 64; bits *= 2)
        printf(".reg .b%1$d %%a%1$d, %%b%1$d, %%c%1$d, %%e%1$d, %%d%1$d;\nmov.b%1$d %%d%1$d, 0;\n", bits);
    for (int i = 0; i < SOURCES; i++)
        printf(
            "ld.global.b64 %%%1$c64, [%%in + %2$d];\ncvt.u32.u64 %%%1$c32, %%%1$c64;\ncvt.u16.u64 %%%1$c16, %%%1$c64;\n"
            "setp.lt.s16 %%%1$cp, %%%1$c16, 0;\n",
            "abce"[i], (int)(index * SOURCES + i) * TRIALS * 8);
    printf("mov.pred %%dp, 0;\nmov.pred %%dq, 0;\n%s;\n", all_cases[index].text);
    puts("cvt.u64.u32 %a64, %d32;\nor.b64 %d64, %d64, %a64;\ncvt.u64.u16 %a64, %d16;\nor.b64 %d64, %d64, %a64;\n"
         "@%dp or.b64 %d64, %d64, 1 << 32;\n@%dq or.b64 %d64, %d64, 1 << 33;");
    printf("st.global.b64 [%%out + %d], %%d64;\n}\n", (int)index * TRIALS * 8);
}

int main(void) {
    cases();
    puts(".version 8.8\n.target sm_100\n.address_size 64");
    for (unsigned first = 0; first < case_count; first += CASES_PER_KERNEL) {
        printf(".entry k%u(.param .u64 in, .param .u64 out) {\n.reg .b64 %%in, %%out;\n.reg .b32 %%i, %%j;\n"
               "ld.param.u64 %%in, [in];\nld.param.u64 %%out, [out];\nmov.u32 %%i, %%tid.x;\nmov.u32 %%j, %%ctaid.x;\n"
               "mad.lo.u32 %%i, %%j, %d, %%i;\nmad.wide.u32 %%in, %%i, 8, %%in;\nmad.wide.u32 %%out, %%i, 8, %%out;\n",
               first, BLOCK);
        for (unsigned i = first; i < first + CASES_PER_KERNEL && i < case_count; i++)
            write_case(i);
        puts("}");
    }
}
#else
#include "cases.h"

static void select_case(const Case *selected) {
    text = selected->text;
    snprintf(mnemonic, sizeof mnemonic, ".%.*s.", (int)strcspn(text, " "), text);
    char words[sizeof mnemonic], *rest = strcpy(words, mnemonic) + 1;
    memset(types, 0, sizeof types);
    for (size_t count = 0; rest && *rest && count < COUNT_OF(types);)
        count += (types[count] = type_named(strsep(&rest, "."))).bits != 0;
}

static bool passes(const Case *tried, u64 in[SOURCES][TRIALS], const u64 out[TRIALS]) {
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        const u64 x[] = {in[0][trial], in[1][trial], in[2][trial], in[3][trial]}, want = tried->oracle(x, out[trial]);
        if (out[trial] != want) {
            printf("%s\n  of %#lx, %#lx, %#lx, %#lx is %#lx, not %#lx\n", text, x[0], x[1], x[2], x[3], out[trial],
                   want);
            return false;
        }
    }
    return true;
}

static void must(OcelotStatus status) {
    if (status != OCELOT_OK) {
        puts(ocelot_status_message(status));
        exit(1);
    }
}

/* On the CPU the host can use device memory directly. */
int main(void) {
    u64(*in)[SOURCES][TRIALS], (*out)[TRIALS];
    cases();
    must(ocelot_allocate((void **)&in, case_count * sizeof *in));
    must(ocelot_allocate((void **)&out, case_count * sizeof *out));
    for (unsigned i = 0; i < case_count; i++) {
        select_case(&all_cases[i]);
        for (unsigned trial = 0; trial < TRIALS; trial++) {
            u64 x[SOURCES];
            all_cases[i].sample(x, trial);
            for (int k = 0; k < SOURCES; k++)
                in[i][k][trial] = x[k];
        }
    }
    for (unsigned first = 0; first < case_count; first += CASES_PER_KERNEL) {
        char name[16];
        snprintf(name, sizeof name, "k%u", first);
        OcelotLaunch launch = {.grid.x = TRIALS / BLOCK, .block.x = BLOCK};
        must(ocelot_launch(module_cases(), name, launch, (void *[]){&in, &out}));
    }
    must(ocelot_synchronize());
    unsigned failures = 0;
    for (unsigned i = 0; i < case_count; i++) {
        select_case(&all_cases[i]);
        failures += !passes(&all_cases[i], in[i], out[i]);
    }
    printf("%u of %u instructions are wrong\n", failures, case_count);
    return failures != 0 || case_count == 0;
}
#endif
