// Gangs call widened forms of recursive functions, and choose among the targets of virtual calls.
// RUN: %clang_cuda %s %t.o -I%S/Inputs && ocelot-ld %t.o -o %t && %run_tiers && env OCELOT_TARGET=x86-64 %assert_tier %t
#include "expect.cuh"

// Enough arithmetic for the vector form to pay.
BOTH inline u32 stir(u32 x) {
    return mix(mix(mix(mix(x))));
}

// The depth is uniform, and then varies. Lanes return in different places.
BOTH APART u64 fork(u32 x, u32 depth) {
    if (depth == 0)
        return (u64)stir(x) << 20;
    if (x % 11 == 0)
        return depth;
    return fork(stir(x), depth - 1) * 3 + fork(x + 1, depth - 1 - (x & (depth > 1)));
}

// Each level has an array of its own, and hands its address down.
BOTH APART void fill(u32 *outer, u32 x, u32 depth) {
    u32 own[4] = {x, stir(x), stir(x + 1), depth};
    if (depth)
        fill(own, stir(own[x & 3]), depth - 1);
    outer[x >> 2 & 3] += stir(own[x >> 4 & 3]) + own[0];
}

// Deeper than the widened form may go.
BOTH APART u32 pong(u32 x, u32 depth);
BOTH APART u32 ping(u32 x, u32 depth) {
    return depth ? stir(pong(stir(x), depth - 1)) ^ x : x;
}
BOTH APART u32 pong(u32 x, u32 depth) {
    return depth ? stir(ping(x + 5, depth - 1)) + x : ~x;
}

struct Step {
    BOTH virtual u32 take(u32 x) const = 0;
};
struct Add : Step {
    u32 amount;
    BOTH explicit Add(u32 amount) : amount(amount) {}
    BOTH APART u32 take(u32 x) const override { return stir(x + amount); }
};
struct Twice : Step {
    const Step *inner;
    BOTH explicit Twice(const Step *inner) : inner(inner) {}
    BOTH APART u32 take(u32 x) const override { return inner->take(inner->take(stir(x)) >> 1); }
};

BOTH u32 forks(u32 t) {
    u64 sum = fork(t + 1, 4);
    return t % 3 ? (u32)(sum >> 16) : (u32)fork(t, t & 3);
}

BOTH u32 arrays(u32 t) {
    u32 cells[4] = {};
    fill(cells, mix(t), 3 + (t & 1));
    return cells[0] + 3 * cells[1] + 5 * cells[2] + 7 * cells[3];
}

BOTH u32 deep(u32 t) {
    return ping(t, 2000 + t % 4);
}

BOTH u32 virtuals(u32 t) {
    Add add(t);
    Twice twice(&add), four_times(&twice);
    const Step *steps[] = {&add, &twice, &four_times};
    return steps[mix(t) % 3]->take(t);
}

template <u32 (*function)(u32)> __global__ void apply(u32 *out) {
    out[rank()] = function(rank());
}

template <u32 (*function)(u32)> void check(const char *name) {
    expect(name, [](u32 *out, dim3 block) { apply<function><<<1, block>>>(out); }, [](u32 t, u32) { return function(t); });
}

extern "C" int cudaDeviceSetLimit(int limit, size_t value);

int main() {
    const int stack_limit = 0;
    cudaDeviceSetLimit(stack_limit, 64 << 10);
    check<forks>("forks");
    check<arrays>("arrays");
    check<deep>("deep");
    check<virtuals>("virtuals");
    return failures != 0;
}
