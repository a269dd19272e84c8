"""Random kernels with matrix instructions and cp.async, which need blocks of whole warps.

Fragments live in pools of registers, which loops, branches and barriers carry along. A factor is always tame: finite
and normal in each of the formats, so that every processor computes the same bits from it.
"""

from kernels import INPUT_WORDS, Kernel, Scope

POOL = 8
WARP_BYTES = 2048  # Of shared memory for tame words, and as much again for any others.
ALL = "0xffffffff"
# The shape and types, and how many registers D, A, B and C have.
PRODUCTS = [
    ("mma", "m16n8k16.row.col.f32.f16.f16.f32", 4, 4, 2, 4),
    ("mma", "m16n8k16.row.col.f32.bf16.bf16.f32", 4, 4, 2, 4),
    ("mma", "m16n8k8.row.col.f32.bf16.bf16.f32", 4, 2, 1, 4),
    ("mma", "m16n8k8.row.col.f32.tf32.tf32.f32", 4, 4, 2, 4),
    ("mma", "m16n8k16.row.col.f16.f16.f16.f16", 2, 4, 2, 2),
    ("mma", "m16n8k32.row.col.f32.e4m3.e5m2.f32", 4, 4, 2, 4),
    ("mma", "m16n8k32.row.col.s32.s8.s8.s32", 4, 4, 2, 4),
    ("mma", "m16n8k32.row.col.satfinite.s32.u8.u8.s32", 4, 4, 2, 4),
    ("mma", "m8n8k16.row.col.s32.s8.u8.s32", 2, 1, 1, 2),
    ("mma", "m16n8k64.row.col.s32.u4.s4.s32", 4, 4, 2, 4),
    ("wmma.mma", "row.col.m16n16k16.f32.f32", 8, 8, 8, 8),
    ("wmma.mma", "row.row.m32n8k16.f16.f32", 4, 8, 8, 8),
    ("wmma.mma", "col.row.m8n32k16.f32.f16", 8, 8, 8, 4),
    ("wmma.mma", "row.col.m32n8k16.f32.bf16.bf16.f32", 8, 8, 2, 8),
    ("wmma.mma", "row.col.m8n32k16.s32.s8.s8.s32", 8, 1, 4, 8),
]
# The pool that takes a fragment, and its registers.
LOADS = [
    ("a", "m16n16k16.shared.f16", "%x", 8),
    ("b", "m8n32k16.shared.bf16", "%x", 8),
    ("a", "m16n16k8.shared.tf32", "%x", 4),
    ("b", "m16n16k16.shared.s8", "%w", 2),
    ("c", "m16n16k16.shared.f32", "%s", 8),
    ("c", "m32n8k16.shared.f16", "%h", 4),
]
POOL_OF_SUMS = {"f32": "%s", "f16": "%h", "s32": "%w"}


def braced(registers):
    return "{" + ", ".join(registers) + "}"


class MatrixKernel(Kernel):
    def __init__(self, name, seed):
        super().__init__(name, seed)
        self.has_collectives = True
        self.budget = self.rng.choice([10, 20, 30])
        self.products = self.rng.sample(PRODUCTS, 2)
        self.statements = [self.assign, self.switch, self.guard, self.collective] + [self.branch, self.loop] * 3
        self.statements += [self.exchange] * 2 * self.has_barriers + [self.product] * 6 + [self.touch_fragments] * 3
        self.statements += [self.load_lines, self.load_lines, self.load_fragment, self.store_tiles, self.copy]

    def registers(self, pool, count):
        if self.rng.random() < 0.3:
            return [f"{pool}{i}" for i in self.rng.sample(range(POOL), count)]
        first = self.rng.randrange(0, POOL, count)
        return [f"{pool}{first + i}" for i in range(count)]

    def tame(self, word):
        return self.op("or.b32", self.op("and.b32", word, 0x87B787B7), 0x38003800)

    def line(self, number, first=0):
        return f"[{self.op('mad.lo.s32', number, 16, '%area')}+{first}]"

    def permuted_lane(self):
        return self.op("xor.b32", "%lane", self.rng.choice([0, 0, 1, 5, 16]))

    def sync(self):
        self.emit(f"bar.warp.sync {ALL}")

    def product(self, scope):
        """Often several with one A, and with loads between them."""
        if scope.members != ALL:
            return
        opcode, form, *counts = self.rng.choice(self.products)
        d_type, *_, c_type = (word for word in form.split(".") if word in POOL_OF_SUMS)
        factors = self.rng.choice(["%x", "%w"]) if d_type == "s32" else "%x"
        a = self.registers(factors, counts[1])
        for _ in range(self.rng.randint(1, 3)):
            b, c = self.registers(factors, counts[2]), self.registers(POOL_OF_SUMS[c_type], counts[3])
            d = c if d_type == c_type and self.rng.random() < 0.7 else self.registers(POOL_OF_SUMS[d_type], counts[0])
            if self.rng.random() < 0.1:
                c = [c[0]] * len(c)
            self.emit(f"{opcode}.sync.aligned.{form} {', '.join(map(braced, (d, a, b, c)))}")
            if self.rng.random() < 0.3:
                self.rng.choice([self.load_lines, self.touch_fragments])(scope)

    def touch_fragments(self, _scope):
        pool, kind = self.rng.choice(["%x", "%s", "%s", "%h"]), self.rng.randrange(3)
        one, other = self.registers(pool, 2)
        if kind == 0:
            self.mix(one)
        elif kind == 1:
            kept = self.op("mov.b32", one)
            self.emit(f"mov.b32 {one}, {other}")
            self.emit(f"mov.b32 {other}, {kept}")
        elif pool == "%s":
            self.emit(f"mul.f32 {one}, {one}, 0fBF400000")
        else:
            self.emit(f"mov.b32 {one}, {self.tame(self.word())}")

    def load_lines(self, scope):
        if scope.members != ALL:
            return
        count, trans = self.rng.choice([1, 2, 4]), self.rng.choice(["", ".trans"])
        loaded = self.registers("%x", count)
        line = self.line(self.op("and.b32", self.value(scope, 1), WARP_BYTES // 16 - 1))
        self.emit(f"ldmatrix.sync.aligned.m8n8.x{count}{trans}.shared.b16 {braced(loaded)}, {line}")
        if self.rng.random() < 0.2:
            self.emit(f"movmatrix.sync.aligned.m8n8.trans.b16 {loaded[0]}, {loaded[-1]}")

    def load_fragment(self, scope):
        if scope.members != ALL:
            return
        which, form, pool, count = self.rng.choice(LOADS)
        layout, fragment = self.rng.choice(["row", "col"]), braced(self.registers(pool, count))
        self.emit(f"wmma.load.{which}.sync.aligned.{layout}.{form} {fragment}, [%area], 32")

    def store_tiles(self, scope):
        if scope.members != ALL:
            return
        rng = self.rng
        self.sync()
        if rng.random() < 0.5:
            form = f"x4{rng.choice(['', '.trans'])}.shared.b16"
            stored = braced(self.registers("%x", 4))
            self.emit(f"stmatrix.sync.aligned.m8n8.{form} {self.line(self.permuted_lane())}, {stored}")
        else:
            form = f"{rng.choice(['row', 'col'])}.m16n16k16.shared.f32"
            self.emit(f"wmma.store.d.sync.aligned.{form} [%area+{WARP_BYTES}], {braced(self.registers('%s', 8))}, 16")
        self.sync()
        self.mix(self.op("ld.shared.u32", self.line("%lane", WARP_BYTES + 4 * rng.randrange(100))))
        self.sync()

    def copy(self, scope):
        """To the thread's own line, so any lanes may do it. The source may end where the input does."""
        rng = self.rng
        size, to = rng.choice([16, 16, 16, 8, 4]), self.line("%lane", WARP_BYTES + 1536)
        index = self.op("add.s32", self.permuted_lane(), -32) if rng.random() < 0.5 else self.value(scope)
        source = self.address("%in", self.op("and.b32", index, 4 * INPUT_WORDS // size - 1), size)
        available = rng.choice(
            [
                lambda: "",
                lambda: f", {self.condition(scope)}",
                lambda: f", {self.op('min.u32', self.op('and.b32', self.value(scope, 1), 31), size)}",
            ]
        )()
        self.emit(f"cp.async.ca.shared.global {to}, [{source}], {size}{available}")
        self.emit("cp.async.wait_all")
        words = [self.fresh("r") for _ in range(4)]
        self.emit(f"ld.shared.v4.u32 {braced(words)}, {to}")
        for word in words:
            self.mix(word)

    def prologue(self):
        self.emit(f".reg .b32 %x<{POOL}>, %s<{POOL}>, %h<{POOL}>, %lane, %area")
        self.emit(f".shared .align 32 .b8 tiles[{8 * 2 * WARP_BYTES}]")
        super().prologue()
        self.emit("mov.u32 %lane, %laneid")
        self.emit(f"mad.lo.s32 %area, {self.op('shr.u32', '%t', 5)}, {2 * WARP_BYTES}, {self.op('mov.u32', 'tiles')}")
        for i in range(POOL):
            self.emit(f"mov.b32 %x{i}, {self.tame(self.op('mad.lo.s32', '%g', 0x9E3779B1 + 2 * i * 0x1357, i))}")
            self.emit(f"mov.b32 %s{i}, 0")
            self.emit(f"mov.b32 %h{i}, %x{i}")
        for first in range(0, 2 * WARP_BYTES, 512):
            self.emit(f"st.shared.v4.b32 {self.line('%lane', first)}, {braced(self.registers('%x', 4))}")
        self.sync()
        self.product(Scope())

    def epilogue(self):
        for i in range(POOL):
            for pool in ("%x", "%s", "%h"):
                self.mix(f"{pool}{i}")
        super().epilogue()
