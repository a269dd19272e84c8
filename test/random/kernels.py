"""Seeded random PTX kernels whose results cannot depend on the order in which threads run.

Every kernel takes (input, output, n, bias). Each thread keeps its state in a pool of registers, which statements
read and write at random, and stores the pool when it ends.
"""

import random
from dataclasses import dataclass, replace

INPUT_WORDS = 4096
OUTPUT_SLOTS = 29  # Words for each thread, followed by the counters that all threads share.
COUNTERS = 16  # And three more for tickets.
STRUCTS_SLOT, STRUCTS_OFFSET = 32, 128  # Where an array of structs of up to 64 bytes follows, with gaps.
WORDS, LONGS, FLOATS, FLAGS, LOCAL_WORDS = 8, 2, 2, 2, 8
FIRST_FREE_SLOT = WORDS + 2 * LONGS + FLOATS
EDGES = [0, 1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 96, 127, 255, 256, 1000, -1, -4, -32, -33]
EDGES += [0x7FFFFFF0, 0x7FFFFFFF, 0x80000000, 0xFFFFFFE0, 0xFFF0, 0x40000001]
VECTORS = {1: "", 2: ".v2", 4: ".v4"}
TESTS = ["eq", "ne", "lt", "le", "gt", "ge"]

HEADER = """\
.version 8.0
.target sm_80
.address_size 64

.func (.reg .b32 r) twist(.reg .b32 x) {
    .reg .b32 t;
    mov.u32 t, %tid.x;
    mad.lo.s32 r, x, 5, t;
    ret;
}

.func (.reg .b32 r) descend(.reg .b32 x) {
    .reg .b32 t;
    .reg .pred p;
    mov.u32 r, %laneid;
    and.b32 t, x, 3;
    setp.eq.u32 p, t, 0;
    @p ret;
    sub.u32 t, x, 1;
    call (r), descend, (t);
    xor.b32 r, r, x;
    ret;
}

.func (.reg .b32 r) climb(.reg .b32 x, .reg .b32 steps) {
    .local .align 4 .b32 kept[2];
    .reg .b32 t, u;
    .reg .b64 d, base;
    .reg .pred p;
    mad.lo.s32 t, x, x, 77;
    st.local.u32 [kept], t;
    mad.lo.s32 t, t, t, x;
    shf.l.wrap.b32 t, t, t, 9;
    mad.lo.s32 r, t, x, t;
    st.local.u32 [kept+4], r;
    setp.eq.u32 p, steps, 0;
    @p ret;
    and.b32 u, r, 0x70;
    setp.eq.u32 p, u, 0;
    @p ret;
    sub.u32 u, steps, 1;
    call (r), climb, (r, u);
    and.b32 u, u, 1;
    mov.u64 base, kept;
    mad.wide.u32 d, u, 4, base;
    ld.local.u32 t, [d];
    mad.lo.s32 r, r, 3, t;
    ret;
}

.global .u64 callees[2] = {twist, descend};
.global .u32 table[8] = {3, 141, 59, 26, 535, 89, 79, 323};
"""


@dataclass(frozen=True)
class Scope:
    """What the statements at one place may do."""

    depth: int = 0
    whole_block: bool = True  # All threads that have not left get here together.
    members: str | None = "0xffffffff"  # The lanes that get here together, if that is known.
    exits: tuple[str, ...] = ()  # Labels that any thread may jump to from here.
    uniform: tuple[str, ...] = ()  # Loop counters on which the block agrees.


class Kernel:
    def __init__(self, name, seed):
        self.name = name
        self.rng = rng = random.Random(seed)
        self.lines = []
        self.counts = {"r": 0, "d": 0, "p": 0, "L": 0}
        self.budget = rng.choice([3, 5, 8, 15, 30, 45])
        self.has_rows = rng.random() < 0.5
        self.has_barriers = rng.random() < 0.5
        self.has_collectives = rng.random() < 0.35
        self.ids = ["%tid.x", "%tid.x", "%t", "%g", "%g", "%laneid"]
        self.uniforms = ["%n", "%bias", "%ctaid.x", "%ntid.x"]
        self.directives = ""
        self.statements = [self.assign] * 6 + [self.load] * 5 + [self.store] * 3 + [self.branch] * 4 + [self.loop] * 3
        extras = [self.wide, self.real, self.local, self.atomic, self.call, self.switch, self.tangle, self.leave]
        self.statements += rng.sample(extras, 4) + [self.jump_out, self.walk, self.record, self.read_bytes, self.lone]
        self.statements += [
            self.neighbours,
            self.scan_row,
            self.unrolled,
            self.guard,
            self.guard,
            self.flag,
            self.ticket,
        ]
        self.statements += [self.nest, self.packed, self.pick_from_table]
        self.statements += [self.runs, self.runs]
        self.rotation = rng.choice([0, 1, 7, 16, 45])
        self.struct_bytes = rng.choice([2, 3, 4, 4, 6, 8, 12, 16, 18, 20, 24, 28, 32, 34, 48, 64])
        self.struct_order = rng.randrange(5)
        self.statements += [self.register_tile] * (rng.random() < 0.3)
        self.statements += [self.read_structs, self.read_structs, self.write_structs] * rng.choice([0, 1, 4])
        self.statements += [self.relay] * 2 * self.has_barriers
        self.statements += [self.butterfly] * 3 * self.has_barriers
        self.statements += [self.exchange] * 4 * self.has_barriers + [self.collective] * 5 * self.has_collectives

    def fresh(self, kind):
        self.counts[kind] += 1
        return f"{'' if kind == 'L' else '%'}{kind}{self.counts[kind]}"

    def emit(self, text):
        self.lines.append(f"    {text};")

    def label(self, name):
        self.lines.append(f"{name}:")

    def op(self, opcode, *operands, kind="r"):
        result = self.fresh(kind)
        self.emit(f"{opcode} {', '.join(map(str, (result, *operands)))}")
        return result

    def word(self):
        return f"%w{self.rng.randrange(WORDS)}"

    def sign(self):
        return self.rng.choice("su")

    def uniform(self, scope):
        choice = self.rng.choice([*self.uniforms, "constant", "loaded", *scope.uniform])
        if choice == "loaded":
            return self.op("ld.global.u32", f"[%in+{4 * self.rng.randrange(INPUT_WORDS)}]")
        return self.op("mov.u32", self.rng.choice(EDGES) if choice == "constant" else choice)

    def identity(self):
        names = self.ids + ["%tid.y", "%tid.y", "%tid.z"] * self.has_rows
        return self.op("mov.u32", self.rng.choice(names))

    def value(self, scope, depth=2):
        """Mostly the kinds of arithmetic that keep, or nearly keep, a stride."""
        rng = self.rng
        if depth == 0 or rng.random() < 0.2:
            return rng.choice([self.word, self.identity, self.identity, lambda: self.uniform(scope)])()
        a = self.value(scope, depth - 1)
        b = rng.choice([lambda: rng.choice(EDGES), lambda: self.uniform(scope), lambda: self.value(scope, depth - 1)])()
        kind = rng.choice(
            ["add", "add", "add", "sub", "mul", "bits", "bits", "shift", "divide", "clamp", "cut", "pick"]
        )
        if kind in ("add", "sub"):
            return self.op(f"{kind}.s32", a, b)
        if kind == "mul":
            return self.op(rng.choice(["mul.lo.s32", "mul.lo.s32", "mul.hi.u32"]), a, b)
        if kind == "bits":
            return self.op(f"{rng.choice(['and', 'and', 'or', 'xor'])}.b32", a, b)
        if kind == "shift":
            return self.op(rng.choice(["shl.b32", "shr.u32", "shr.s32"]), a, rng.choice([1, 2, 3, 4, 5, 6, 27, 31, b]))
        if kind == "divide":
            return self.op(f"{rng.choice(['div', 'rem'])}.{self.sign()}32", a, b)
        if kind == "clamp":
            return self.op(f"{rng.choice(['min', 'max'])}.{self.sign()}32", a, b)
        if kind == "cut":
            sign = self.sign()
            return self.op(f"cvt.{sign}32.{sign}{rng.choice([8, 16])}", a)
        return self.op("selp.b32", a, self.op("add.s32", a, b), self.condition(scope, 0))

    def compare(self, a, b):
        return self.op(f"setp.{self.rng.choice(TESTS)}.{self.sign()}32", a, b, kind="p")

    def condition(self, scope, depth=1):
        if self.rng.random() < 0.3:
            return self.compare(self.op("and.b32", self.word(), 3), 1)
        return self.compare(self.value(scope, depth), self.rng.choice([self.rng.choice(EDGES), self.uniform(scope)]))

    def block_value(self, scope):
        """The same in all threads; sometimes in a way that the compiler cannot see."""
        value = self.uniform(scope)
        return self.op("add.s32", value, "%zero") if self.rng.random() < 0.25 else value

    def address(self, base, index, size, sign="u"):
        return self.op("add.s64", base, self.op(f"mul.wide.{sign}32", index, size, kind="d"), kind="d")

    def mix(self, value):
        word = self.word()
        self.emit(f"mad.lo.s32 {word}, {word}, 33, {value}")

    def assign(self, scope):
        value = self.value(scope, 3)
        if self.rng.random() < 0.5:
            self.mix(value)
        else:
            self.emit(f"mov.b32 {self.word()}, {value}")

    def guarded_load(self, address):
        """The input lies between inaccessible pages."""
        offset = self.op("sub.s64", address, "%in", kind="d")
        inside = self.op("setp.lt.u64", offset, 4 * INPUT_WORDS, kind="p")
        count = self.rng.choice([1, 1, 2, 4])
        fields = [self.op("mov.u32", 7) for _ in range(count)]
        form, target = (f".v{count}", f"{{{', '.join(fields)}}}") if count > 1 else ("", fields[0])
        self.emit(f"@{inside} ld.global{form}.u{32 // count} {target}, [{address}]")
        for field in fields:
            self.mix(field)

    def load(self, scope):
        rng, index = self.rng, self.value(scope)
        if rng.random() < 0.5:
            size = rng.choice([1, 2, 4, 4, 4, 8])
            address = self.address("%in", self.op("and.b32", index, 4 * INPUT_WORDS // size - 1), size)
            if size == 8:
                self.emit(f"ld.global.u64 %l{rng.randrange(LONGS)}, [{address}]")
            else:
                self.mix(self.op(f"ld.global.{self.sign()}{8 * size}", f"[{address}]"))
            return
        # The valid indices lie on one side of a point at which the index wraps.
        sign = self.sign()
        first = rng.choice([0, 0, -(2**31), 2**31 - INPUT_WORDS] if sign == "s" else [0, 0, 2**32 - INPUT_WORDS])
        near = first + rng.choice([0, INPUT_WORDS]) - rng.choice([0, 1, 5, 40])
        origin = self.op("add.s64", "%in", -4 * first, kind="d")
        self.guarded_load(self.address(origin, self.op("add.s32", index, near % 2**32), 4, sign))

    def walk(self, scope):
        """A pointer that a loop carries."""
        pointer = self.address("%in", self.value(scope, 1), 4, self.sign())
        step = self.op("mul.wide.u32", self.op("and.b32", self.uniform(scope), 63), 4, kind="d")

        def body(_):
            self.guarded_load(pointer)
            self.emit(f"add.s64 {pointer}, {pointer}, {step}")

        self.loop(scope, body)
        self.guarded_load(pointer)

    def record(self, scope):
        count, bits = self.rng.choice([(2, 32), (4, 32), (4, 16), (2, 16)])
        size = count * bits // 8
        fields = "{" + ", ".join(self.word() for _ in range(count)) + "}"
        if self.rng.random() < 0.4:
            area = self.address("%out", self.op("mul.lo.s32", "%total", FIRST_FREE_SLOT + 10), 4)
            self.emit(f"st.global.v{count}.u{bits} [{self.address(area, '%g', 16)}], {fields}")
            return
        index = self.op("and.b32", self.value(scope), 4 * INPUT_WORDS // size - 1)
        loaded = [self.fresh("r") for _ in range(count)]
        self.emit(f"ld.global.v{count}.u{bits} {{{', '.join(loaded)}}}, [{self.address('%in', index, size)}]")
        for field in loaded:
            self.mix(field)

    def read_bytes(self, scope):
        """A string of bytes or halves, which need not start at a word."""
        count, size = self.rng.choice([2, 3, 4, 7, 8, 16, 21]), self.rng.choice([1, 1, 2])
        start = self.address("%in", self.op("rem.u32", self.value(scope), 4 * INPUT_WORDS // size - count + 1), size)
        for part in [self.op(f"ld.global.{self.sign()}{8 * size}", f"[{start}+{i * size}]") for i in range(count)]:
            self.mix(part)

    def tile_index(self, scope, depth=2):
        """A uniform number plus a constant for each lane, or a few such."""
        rng = self.rng
        if depth == 0:
            return self.identity()
        a, size, sign = self.tile_index(scope, depth - 1), rng.choice([2, 4, 4, 8, 16, 32]), self.sign()
        if sign == "s":  # As nvcc divides.
            a = self.op("add.s32", a, self.op("and.b32", self.op("shr.s32", a, 31), size - 1))
        row, column = self.op(f"shr.{sign}32", a, size.bit_length() - 1), self.op("and.b32", a, size - 1)
        pitch = rng.choice([0, 1, size, size + 1, 33, -size, "%n"])
        return rng.choice(
            [
                lambda: self.op("mad.lo.s32", row, pitch, column),
                lambda: self.op("mad.lo.s32", row, pitch, self.op("xor.b32", column, self.op("and.b32", row, 3))),
                lambda: self.op("mad.lo.s32", column, pitch, row),
                lambda: self.op("add.s32", a, rng.choice([self.uniform(scope), self.tile_index(scope, depth - 1)])),
                lambda: self.op("selp.b32", row, a, self.compare(column, 1)),
                lambda: self.op(f"{rng.choice(['div', 'rem'])}.{sign}32", column, rng.choice([3, 5])),
                lambda: self.op("add.s32", self.op("ld.global.u32", f"[{self.cell_of(row)}]"), column),
            ]
        )()

    def cell_of(self, index):
        return self.address("%in", self.op("and.b32", index, INPUT_WORDS - 1), 4)

    def fields(self, size):
        """The offset, bits and count of each access to some fields of a struct."""
        rng, offset, fields = self.rng, 0, []
        widths, gaps = rng.choice([[4], [4], [8], [1], [2], [1, 2, 4, 8]]), rng.choice([0, 0, 0.3])
        while offset < size and len(fields) < 12:
            width = min(rng.choice(widths), (size | offset) & -(size | offset))
            count = rng.choice([n for n in (1, 2, 4) if (size | offset) % (n * width) == 0 and n * width <= 16])
            if rng.random() >= gaps:
                fields.append((offset, 8 * width, count))
            offset += count * width
        return rng.sample(fields, len(fields))

    def load_fields(self, space, address, fields):
        loaded = [[self.fresh("d" if bits == 64 else "r") for _ in range(count)] for _, bits, count in fields]
        for (offset, bits, count), values in zip(fields, loaded, strict=True):
            self.emit(f"ld.{space}{VECTORS[count]}.u{bits} {{{', '.join(values)}}}, [{address}+{offset}]")
        return loaded

    def mix_fields(self, loaded):
        for value in (value for values in loaded for value in values):
            is_long = value.startswith("%d")
            self.mix(self.op("cvt.u32.u64", self.op("shr.u64", value, 9, kind="d")) if is_long else value)

    def store_fields(self, space, address, fields, loaded=None):
        for i, (offset, bits, count) in enumerate(fields):
            values = loaded[i][::-1] if loaded else ["%l0" if bits == 64 else self.word() for _ in range(count)]
            self.emit(f"st.{space}{VECTORS[count]}.u{bits} [{address}+{offset}], {{{', '.join(values)}}}")

    def repeat_values(self, fields, loaded):
        """Fills all the fields from two or three values of each size."""
        few = {}
        for (_, bits, _), values in zip(fields, loaded, strict=True):
            few[bits] = (few.get(bits, []) + values)[: self.rng.choice([2, 3])]
        return [self.rng.choices(few[bits], k=count) for _, bits, count in fields]

    def skip_some(self, scope, end):
        if self.rng.random() < 0.3:
            self.emit(f"@{self.condition(scope)} bra {end}")
        elif self.rng.random() < 0.3:
            self.emit(f"@{self.compare(self.op('and.b32', self.identity(), self.rng.choice([3, 31])), 2)} bra {end}")

    def read_structs(self, scope):
        """Up to either end of the input, and in a loop that carries the index."""
        rng, size = self.rng, self.rng.choice([self.struct_bytes, 4, 12, 16, 132])
        count, fields = 4 * INPUT_WORDS // size, self.fields(size)
        index = self.op("add.s32", self.tile_index(scope, rng.randrange(3)), rng.choice([0, 0, -5, count - 40]))

        def body(inner):
            end = self.fresh("L")
            self.skip_some(inner, end)
            self.emit(f"@{self.op('setp.ge.u32', index, count, kind='p')} bra {end}")
            self.mix_fields(self.load_fields("global", self.address("%in", index, size, self.sign()), fields))
            self.label(end)
            self.emit(f"{rng.choice(['add.s32', 'xor.b32'])} {index}, {index}, {rng.choice([1, 4, 32, '%n'])}")

        body(scope) if rng.random() < 0.6 else self.loop(scope, body)

    def own_struct(self, thread):
        """Each thread has another, and the highest is below 1.5 * (threads + 32)."""
        if self.struct_order < 2:
            return self.op("xor.b32", thread, 21) if self.struct_order else thread
        row, column = self.op("shr.u32", thread, 3), self.op("and.b32", thread, 7)
        if self.struct_order < 4:
            pitch = 9 if self.struct_order == 2 else self.op("add.s32", self.op("and.b32", "%n", 3), 8)
            return self.op("mad.lo.s32", row, pitch, column)
        low = self.op("mad.lo.s32", column, 4, self.op("and.b32", row, 3))
        return self.op("or.b32", self.op("and.b32", thread, -32), low)

    def write_structs(self, scope):
        rng, size, end = self.rng, self.struct_bytes, self.fresh("L")
        fields, space = self.fields(size), rng.choice(["global", "shared"])
        if space == "shared":
            own = self.op("mad.lo.s32", self.own_struct("%t"), size, self.op("mov.u32", "structs"))
            self.store_fields(space, own, fields)
        else:
            area = self.op("add.s64", self.address("%out", "%total", 4 * STRUCTS_SLOT), STRUCTS_OFFSET, kind="d")
            own = self.address(area, self.own_struct("%g"), size, self.sign())
        self.skip_some(scope, end)
        some, loaded = [field for field in fields if rng.random() < 0.9], None
        if rng.random() < 0.4:
            index = self.op("and.b32", self.tile_index(scope, rng.randrange(2)), 255)
            loaded = self.load_fields("global", self.address("%in", index, size), some)
            if rng.random() < 0.4:
                loaded = self.repeat_values(some, loaded)
        self.store_fields(space, own, some, loaded)
        self.label(end)
        self.mix_fields(self.load_fields(space, own, fields))

    def register_tile(self, scope):
        """More sums than a gang has registers, which a loop updates in turn, between barriers if it may."""
        sums = [self.op("mov.u32", i) for i in range(20)]

        def body(inner):
            if self.has_barriers and inner.whole_block:
                self.barrier()
            before = self.op("mov.u32", sums[0])
            for _ in range(3):
                factors = [self.op("ld.global.u32", f"[{self.cell_of(self.tile_index(inner, 1))}]") for _ in range(2)]
                for i, total in enumerate(sums):
                    self.emit(f"mad.lo.s32 {total}, {factors[i % 2]}, %w{i // 2 % WORDS}, {total}")
            if self.has_barriers and inner.whole_block and self.rng.random() < 0.5:
                self.barrier()
            if self.rng.random() < 0.5:
                self.mix(before)

        self.loop(scope, body)
        for total in sums:
            self.mix(total)

    def neighbours(self, scope):
        """Accesses to one record, as an unrolled loop leaves them, with others in between."""
        rng = self.rng
        area = self.address("%out", self.op("mul.lo.s32", "%total", FIRST_FREE_SLOT + 10), 4)
        own = self.address(area, "%g", 16)
        source = rng.choice([own, self.address("%in", self.op("and.b32", self.value(scope, 1), 1023), 4)])
        for field in range(rng.randint(2, 4)):
            self.mix(self.op("ld.global.u32", f"[{source}+{4 * field}]"))
            if rng.random() < 0.3:
                self.emit(f"st.global.u32 [{own}+{4 * rng.randrange(4)}], {self.word()}")
            elif rng.random() < 0.5:
                self.mix(self.op("ld.global.u32", f"[{self.address('%in', self.op('and.b32', self.word(), 1023), 4)}]"))

    def runs(self, scope):
        """Addresses that only a test at run time finds to be consecutive or equal."""
        rng = self.rng
        one = self.op("add.s32", rng.choice(["%zero", self.op("shr.u32", "%total", 30)]), 1)
        index = self.op("mad.lo.s32", "%g", one, self.rotation)
        kind = rng.choice(["load", "load", "store", "atomic"])
        if kind != "store" and rng.random() < 0.7:
            length = self.op("mul.lo.s32", one, rng.choice([3, 14, 28, 50, 64]))
            row, column = (self.op(f"{opcode}.{self.sign()}32", index, length) for opcode in ("div", "rem"))
            column = rng.choice([column, column, 0, self.op("max.s32", self.op("sub.s32", column, 3), 0)])
            index = self.op("mad.lo.s32", row, rng.choice([0, 1, 64, 77]), column)
        if kind == "load":
            origin = self.op("add.s64", "%in", rng.choice([-40, 0, 4 * INPUT_WORDS - 200]), kind="d")
            self.guarded_load(self.address(origin, index, 4, self.sign()))
            return
        slot = FIRST_FREE_SLOT + (8 if kind == "store" else 9)
        place = self.address("%out", self.op("mad.lo.s32", "%total", slot, self.op("rem.u32", index, "%total")), 4)
        guard = f"@{self.condition(scope)} " if rng.random() < 0.3 else ""
        self.emit(f"{guard}{'st.global' if kind == 'store' else 'red.global.add'}.u32 [{place}], {self.word()}")

    def scan_row(self, scope):
        """A loop of gathers that some lanes leave much later than others."""
        index, top = self.op("and.b32", self.value(scope, 1), 1023), self.fresh("L")
        pointer = self.address("%in", index, 4)
        end = self.op("add.s32", index, self.op("and.b32", self.op("ld.global.u32", f"[{pointer}]"), 15))
        self.label(top)
        column = self.op("and.b32", self.op("ld.global.u32", f"[{pointer}]"), INPUT_WORDS - 1)
        self.mix(self.op("ld.global.u32", f"[{self.address('%in', column, 4)}]"))
        if self.rng.random() < 0.3:
            self.leave(scope)
        self.emit(f"add.s64 {pointer}, {pointer}, 4")
        self.emit(f"add.s32 {index}, {index}, 1")
        self.emit(f"@{self.op('setp.lt.s32', index, end, kind='p')} bra {top}")

    def unrolled(self, scope):
        """A strided loop as nvcc leaves it: the odd trips first, then four at a time."""
        odd, middle, main, end = (self.fresh("L") for _ in range(4))
        index, limit = self.identity(), self.op("mad.lo.s32", "%n", 3, self.rng.choice([0, 40, 200]))

        def trip():
            self.mix(self.op("ld.global.u32", f"[{self.address('%in', index, 4)}]"))
            self.emit(f"add.s32 {index}, {index}, 32")

        self.emit(f"@{self.op('setp.ge.s32', index, limit, kind='p')} bra {end}")
        last = self.op("shr.u32", self.op("add.s32", self.op("not.b32", index), limit), 5)
        left = self.op("and.b32", self.op("add.s32", last, 1), 3)
        self.emit(f"@{self.op('setp.eq.s32', left, 0, kind='p')} bra {middle}")
        self.label(odd)
        trip()
        self.emit(f"sub.s32 {left}, {left}, 1")
        self.emit(f"@{self.op('setp.ne.s32', left, 0, kind='p')} bra {odd}")
        self.label(middle)
        self.emit(f"@{self.op('setp.lt.u32', last, 3, kind='p')} bra {end}")
        self.label(main)
        for _ in range(4):
            trip()
        self.sequence(replace(scope, depth=scope.depth + 1, whole_block=False, members=None), 1)
        self.emit(f"@{self.op('setp.lt.s32', index, limit, kind='p')} bra {main}")
        self.label(end)

    def bound(self, scope, depth):
        """Tests of indices against limits that fall inside a gang or near it."""
        rng = self.rng
        if depth and rng.random() < 0.6:
            parts = [self.bound(scope, depth - 1) for _ in range(2)]
            both = self.op(f"{rng.choice(['and', 'or'])}.pred", *parts, kind="p")
            return self.op("not.pred", both, kind="p") if rng.random() < 0.2 else both
        if rng.random() < 0.2:
            return f"%q{rng.randrange(FLAGS)}"
        start = self.uniform(scope)
        index = self.op("mad.lo.s32", self.identity(), rng.choice([1, 1, 1, -1, 2, -3]), start)
        limit = self.op("add.s32", start, rng.choice([-32, -31, -1, 0, 1, 15, 16, 31, 32, 33, 62, "%n"]))
        if rng.random() < 0.8:
            return self.compare(*rng.sample([index, limit], 2))
        sign = self.sign()
        longs = [self.op(f"cvt.{sign}64.{sign}32", value, kind="d") for value in (index, limit)]
        return self.op(f"setp.{rng.choice(TESTS)}.{self.sign()}64", *longs, kind="p")

    def flag(self, scope):
        """A predicate that lives on through branches, loops and barriers."""
        test = self.bound(scope, 1) if self.rng.random() < 0.5 else self.condition(scope)
        self.emit(f"mov.pred %q{self.rng.randrange(FLAGS)}, {test}")

    def guard(self, scope):
        end = self.fresh("L")
        self.emit(f"@{self.bound(scope, 2)} bra {end}")
        self.mix(1)
        self.sequence(replace(scope, depth=scope.depth + 1, whole_block=False, members=None), 2)
        self.label(end)

    def lone(self, scope):
        """Code for one lane or a few."""
        others = self.op("setp.ne.u32", self.identity(), self.rng.choice([0, 1, 15, 31, "%n"]), kind="p")
        end = self.fresh("L")
        self.emit(f"@{others} bra {end}")
        self.sequence(replace(scope, depth=scope.depth + 1, whole_block=False, members=None))
        self.label(end)

    def slot(self, number):
        return self.address("%out", self.op("mad.lo.s32", "%total", number, "%g"), 4, self.sign())

    def store(self, scope):
        value, which = self.value(scope, 1), self.rng.randrange(4)
        if which < 2:
            self.emit(f"st.global.u32 [{self.slot(FIRST_FREE_SLOT + which)}], {value}")
            return
        # Two more slots are cut into bytes or halves, and four into a record for each thread.
        size, first = (self.rng.choice([1, 2]), FIRST_FREE_SLOT + 2) if which == 2 else (16, FIRST_FREE_SLOT + 4)
        area = self.address("%out", self.op("mul.lo.s32", "%total", first + (size == 2)), 4)
        offset = 4 * self.rng.randrange(4) if size == 16 else 0
        self.emit(f"st.global.u{8 * min(size, 4)} [{self.address(area, '%g', size)}+{offset}], {value}")

    def wide(self, scope):
        long = f"%l{self.rng.randrange(LONGS)}"
        sign = self.sign()
        other = self.op(f"cvt.{sign}64.{sign}32", self.value(scope), kind="d")
        opcode = self.rng.choice(
            ["add.s64", "xor.b64", "mov.b64", *(f"{op}.{sign}64" for op in ("mul.hi", "div", "rem"))]
        )
        self.emit(f"{opcode} {long}, {other}" + ("" if opcode == "mov.b64" else f", {long}"))
        if self.rng.random() < 0.7:
            self.emit(f"cvt.rn.f64.{self.sign()}64 {long}, {self.op('mul.lo.s64', long, 0x1234567891, kind='d')}")

    def packed(self, scope):
        """Arithmetic on the parts of a word."""
        rng, word = self.rng, self.word()
        halves = rng.choice(["f16x2", "bf16x2"])
        opcodes = [f"dp4a.{self.sign()}32.{self.sign()}32", "prmt.b32", "vabsdiff4.u32.u32.u32.add", f"fma.rn.{halves}"]
        for opcode in rng.choices(opcodes, k=3):
            self.emit(f"{opcode} {word}, {self.value(scope, 1)}, {self.uniform(scope)}, {word}")
        low, high = self.fresh("r"), self.fresh("r")
        product = self.op(f"mul.wide.{self.sign()}32", word, self.value(scope, 1), kind="d")
        self.emit(f"mov.b64 {{{low}, {high}}}, {product}")
        self.mix(self.op("add.s32", self.op("popc.b32", low), high))

    def pick_from_table(self, scope):
        index = self.op("and.b32", self.value(scope, 1), self.rng.choice([1, 2, 4]))
        address = self.address(self.op("mov.u64", "table", kind="d"), index, 4)
        self.mix(self.op("ld.global.u32", f"[{address}+{4 * self.rng.randrange(4)}]"))

    def nest(self, scope):
        """An inner loop that reads the thread's own row each time, unless something spoils that."""
        rng = self.rng
        spoiler = rng.choice([None, None, None, "moves", "writes", "skips", "leaves"])
        row = self.op("and.b32", self.op("mul.lo.s32", self.value(scope, 1), 13), 2047)
        length = self.op("add.s32", self.op("and.b32", self.uniform(scope), 7), rng.choice([1, 1, 125, 254]))
        own, rounds = self.slot(FIRST_FREE_SLOT), self.op("mov.u32", 0)
        outer, inner, skip, end = (self.fresh("L") for _ in range(4))
        self.label(outer)
        column = self.op("mov.u32", 0)
        self.label(inner)
        if spoiler == "skips":
            self.emit(f"@{self.op('setp.eq.u32', column, rounds, kind='p')} bra {skip}")
        address = self.address("%in", self.op("add.s32", row, column), 4)
        for field in range(rng.choice([1, 2])):
            self.mix(self.op(rng.choice(["ld.global.u32", "ld.global.nc.u32"]), f"[{address}+{4 * field}]"))
        if spoiler == "writes":
            self.mix(self.op("ld.global.u32", f"[{own}]"))
        self.label(skip)
        self.emit(f"add.s32 {column}, {column}, 1")
        self.emit(f"@{self.op('setp.lt.u32', column, length, kind='p')} bra {inner}")
        if spoiler == "moves":
            self.emit(f"add.s32 {row}, {row}, 1")
        elif spoiler == "writes":
            self.emit(f"st.global.u32 [{own}], {self.word()}")
        elif spoiler == "leaves":
            self.emit(f"@{self.condition(scope)} bra {end}")
        self.emit(f"add.s32 {rounds}, {rounds}, 1")
        self.emit(f"@{self.op('setp.lt.u32', rounds, 3, kind='p')} bra {outer}")
        self.label(end)

    def real(self, scope):
        real = f"%f{self.rng.randrange(FLOATS)}"
        other = self.op("cvt.rn.f32.s16", self.value(scope, 1))
        self.emit(f"add.f32 {real}, {self.op('mul.f32', real, '0f3F19999A')}, {other}")
        self.mix(self.op("cvt.rzi.s32.f32", real))

    def local(self, scope):
        for is_store in (True, False):
            index = self.op("and.b32", self.value(scope, 1), LOCAL_WORDS - 1)
            array, size = self.op("mov.u64", "array", kind="d"), self.rng.choice([1, 2, 4, 4, 4])
            address = self.address(array, index, size)
            if self.rng.random() < 0.3:
                address = self.op("selp.b64", address, array, self.condition(scope), kind="d")
            if is_store:
                self.emit(f"st.local.u{8 * size} [{address}], {self.word()}")
            else:
                self.mix(self.op(f"ld.local.{self.sign()}{8 * size}", f"[{address}]"))

    def atomic(self, scope):
        """Each counter has one operation, so that the order does not matter."""
        which = self.rng.randrange(4)
        index = self.op("and.b32", self.value(scope, 1), COUNTERS // 4 - 1)
        index = self.op("mad.lo.s32", "%total", OUTPUT_SLOTS, index)
        opcode = ["add.u32", "max.s32", "xor.b32", "min.u32"][which]
        self.emit(f"red.global.{opcode} [{self.address('%out', index, 4)}+{which * COUNTERS}], {self.word()}")

    def ticket(self, scope):
        """All threads draw from one counter. What they draw depends on their order, but the sum of it does not."""
        counters = self.address("%out", self.op("mul.lo.s32", "%total", OUTPUT_SLOTS), 4)
        drawn = self.op("atom.global.add.u32", f"[{counters}+{4 * COUNTERS}]", 3)
        self.emit(f"red.global.add.u32 [{counters}+{4 * COUNTERS + 4}], {drawn}")
        whole = self.op("cvt.rn.f32.u32", self.op("and.b32", self.word(), 3))
        self.emit(f"red.global.add.f32 [{counters}+{4 * COUNTERS + 8}], {whole}")

    def call(self, scope):
        argument, result = self.value(scope, 1), self.fresh("r")
        callee = self.rng.choice(["twist", "descend", "climb", None])
        if callee == "climb":
            steps = self.op("and.b32", self.rng.choice([self.uniform(scope), self.word()]), 3)
            self.emit(f"call ({result}), climb, ({argument}, {steps})")
        elif callee:
            self.emit(f"call ({result}), {callee}, ({argument})")
        else:
            entry = self.address(self.op("mov.u64", "callees", kind="d"), self.op("and.b32", self.word(), 1), 8)
            self.emit(f"call ({result}), {self.op('ld.global.u64', f'[{entry}]', kind='d')}, ({argument}), unary")
        self.mix(result)

    def shared_cell(self, index):
        return self.op("mad.lo.s32", index, 4, self.op("mov.u32", "cells"))

    def barrier(self):
        if self.rng.random() < 0.15:
            self.mix(self.op("bar.red.popc.u32", 0, self.compare(self.word(), 100)))
        else:
            self.emit(self.rng.choice(["bar.sync 0", "bar.sync 0", "barrier.sync 0"]))

    def exchange(self, scope):
        if not scope.whole_block:
            return
        self.barrier()
        if self.rng.random() < 0.3:
            cell = self.shared_cell(self.op("rem.u32", self.value(scope, 1), "%size"))
            self.emit(f"red.shared.add.u32 [{cell}], {self.word()}")
        else:
            self.emit(f"@{self.condition(scope)} st.shared.u32 [{self.shared_cell('%t')}], {self.word()}")
        self.barrier()
        index = self.value(scope) if self.rng.random() < 0.7 else self.op("sub.s32", "%n", "%t")
        value = self.op("mov.u32", 9)
        inside = self.op("setp.lt.u32", index, "%size", kind="p")
        self.emit(f"@{inside} ld.shared.u32 {value}, [{self.shared_cell(index)}]")
        self.mix(value)

    def relay(self, scope):
        """A loop with a barrier, whose back edge brings registers each other's values, or ones from before it."""
        chain = [self.op("mov.u32", self.value(scope, 1)) for _ in range(3)]

        def body(inner):
            if inner.whole_block:
                self.barrier()
            self.mix(self.rng.choice(chain))
            for _ in range(2):
                self.emit(f"mov.b32 {self.rng.choice(chain[:2])}, {self.rng.choice([*chain, self.word()])}")

        self.loop(scope, body)
        self.mix(self.rng.choice(chain))

    def butterfly(self, scope):
        """One step of a network, whose length is known only at run time."""
        if not scope.whole_block:
            return
        for is_store in (True, False):
            bits = self.op("and.b32", self.uniform(scope), 63)
            if self.rng.random() < 0.5:
                index = self.op("xor.b32", "%t", bits)
            else:
                below = self.op("and.b32", "%t", self.op("shr.u32", 127, self.op("and.b32", bits, 7)))
                index = self.op("sub.s32", self.op("shl.b32", "%t", 1), below)
            active = self.op("setp.lt.u32", index, "%size", kind="p")
            if self.rng.random() < 0.5:
                active = self.op("and.pred", active, self.condition(scope), kind="p")
            cell, word = self.shared_cell(index), self.word()
            self.barrier()
            self.emit(
                f"@{active} " + (f"st.shared.u32 [{cell}], {word}" if is_store else f"ld.shared.u32 {word}, [{cell}]")
            )

    def collective(self, scope):
        rng, members = self.rng, scope.members
        if not members:
            return
        kind = rng.choice(["shuffle", "shuffle", "shuffle", "ballot", "vote", "match", "reduce", "groups", "floats"])
        if kind == "shuffle" and rng.random() < 0.2:
            distance, top = self.op("shr.u32", "WARP_SZ", 1), self.fresh("L")
            self.label(top)
            self.mix(self.op(f"shfl.sync.{rng.choice(['down', 'bfly'])}.b32", self.word(), distance, 31, members))
            self.emit(f"shr.u32 {distance}, {distance}, 1")
            self.emit(f"@{self.op('setp.ne.u32', distance, 0, kind='p')} bra {top}")
        elif kind == "shuffle":
            mode, width = rng.choice(["up", "down", "bfly", "idx"]), rng.choice([4, 16, 32, 32])
            limit = (32 - width) << 8 | (0 if mode == "up" else 31)
            distance = rng.choice([1, 2, 5, 16, self.value(scope, 1)])
            self.mix(self.op(f"shfl.sync.{mode}.b32", self.word(), distance, limit, members))
        elif kind == "ballot":
            self.mix(self.op("vote.sync.ballot.b32", self.condition(scope), members))
        elif kind == "vote":
            vote = self.op(
                f"vote.sync.{rng.choice(['all', 'any', 'uni'])}.pred", self.condition(scope), members, kind="p"
            )
            self.mix(self.op("selp.b32", 3, 4, vote))
        elif kind == "groups":
            key = self.op("mul.wide.u32", self.op("and.b32", self.value(scope, 1), 0x83), 1 << 27, kind="d")
            self.mix(self.op("redux.sync.add.s32", self.word(), self.op("match.any.sync.b64", key, members)))
        elif kind == "floats":
            number = self.op("mul.rn.f32", self.word(), self.word())
            other = self.op("shfl.sync.bfly.b32", number, rng.choice([1, 16]), 31, members)
            self.mix(self.op(f"{rng.choice(['add.rn', 'min', 'max'])}.f32", rng.choice([number, self.word()]), other))
        elif kind == "match":
            self.mix(self.op("match.any.sync.b32", self.op("and.b32", self.value(scope, 1), 5), members))
        else:
            opcode = rng.choice(["add.s32", "min.s32", "max.s32", "min.u32", "max.u32", "and.b32", "or.b32", "xor.b32"])
            self.mix(self.op(f"redux.sync.{opcode}", self.word(), members))

    def steering(self, scope):
        """A value to steer by, and the scope of the code that it steers."""
        inner = replace(scope, depth=scope.depth + 1)
        choice = self.rng.random()
        if choice < 0.4:
            return self.block_value(scope), inner
        if choice < 0.55 and self.has_collectives:
            warp = self.op("add.s32", self.op("shr.u32", "%t", 5), self.uniform(scope))
            return warp, replace(inner, whole_block=False)
        return self.value(scope), replace(inner, whole_block=False, members=None)

    def branch(self, scope):
        value, inner = self.steering(scope)
        test = self.compare(self.op("and.b32", value, self.rng.choice([1, 3, 63, -1])), self.rng.choice([0, 1, 2, 32]))
        first = inner
        if self.has_collectives and scope.members and not inner.members and self.rng.random() < 0.7:
            first = replace(inner, members=self.op("vote.sync.ballot.b32", test, scope.members))
        other, end = self.fresh("L"), self.fresh("L")
        self.emit(f"@!{test} bra {other}")
        self.sequence(first)
        self.emit(f"bra {end}")
        self.label(other)
        if self.rng.random() < 0.5:
            self.sequence(inner)
        self.label(end)

    def loop(self, scope, body=None):
        value, inner = self.steering(scope)
        trips, counter = self.op("and.b32", value, 3), self.op("mov.u32", 0)
        top, again, end = self.fresh("L"), self.fresh("L"), self.fresh("L")
        if self.rng.random() < 0.4:
            inner = replace(inner, whole_block=False, members=None, exits=(*scope.exits, again, end))
        elif inner.whole_block:
            inner = replace(inner, uniform=(*scope.uniform, counter))
        tests_first = self.rng.random() < 0.5
        self.label(top)
        if tests_first:
            self.emit(f"@{self.op('setp.ge.u32', counter, trips, kind='p')} bra {end}")
        (body or self.sequence)(inner)
        self.label(again)
        self.emit(f"add.s32 {counter}, {counter}, 1")
        self.emit(f"bra {top}" if tests_first else f"@{self.op('setp.lt.u32', counter, trips, kind='p')} bra {top}")
        self.label(end)

    def switch(self, scope):
        value, inner = self.steering(scope)
        arms, table, end = [self.fresh("L") for _ in range(3)], self.fresh("L"), self.fresh("L")
        self.lines.append(f"{table}: .branchtargets {', '.join([*arms, self.rng.choice([*arms, end])])};")
        self.emit(f"brx.idx {self.op('and.b32', value, 3)}, {table}")
        for arm in arms:
            self.label(arm)
            self.sequence(inner)
            if self.rng.random() < 0.7 or not inner.whole_block:
                self.emit(f"bra {end}")
        self.label(end)

    def tangle(self, scope):
        """Blocks that jump to each other at random until their fuel runs out: irreducible, as a rule."""
        inner = replace(scope, depth=scope.depth + 1, whole_block=False, members=None)
        places, end = [self.fresh("L") for _ in range(3)], self.fresh("L")
        fuel = self.op("mov.u32", 5)
        self.emit(f"@{self.condition(scope)} bra {self.rng.choice(places)}")
        for place in places:
            self.label(place)
            self.sequence(inner, 1)
            self.emit(f"sub.s32 {fuel}, {fuel}, 1")
            self.emit(f"@{self.op('setp.le.s32', fuel, 0, kind='p')} bra {end}")
            self.emit(f"@{self.condition(scope)} bra {self.rng.choice(places)}")
        self.label(end)

    def jump_out(self, scope):
        if scope.exits:
            self.emit(f"@{self.condition(scope)} bra {self.rng.choice(scope.exits)}")

    def leave(self, scope):
        rare = self.op("setp.eq.u32", self.op("and.b32", self.value(scope, 1), 7), 3, kind="p")
        self.emit(f"@{rare} {self.rng.choice(['ret', 'bra finish'])}")

    def sequence(self, scope, most=4):
        for _ in range(self.rng.randint(1, most)):
            self.budget -= 1
            statement = self.rng.choice(self.statements) if self.budget > 0 and scope.depth < 4 else self.assign
            statement(scope)

    def find_place(self):
        """The thread's number in its block and in the grid, and the sizes of those."""
        self.emit("mov.u32 %t, %tid.x")
        self.emit("mov.u32 %size, %ntid.x")
        for axis in "yz" if self.has_rows else "":
            self.emit(f"mad.lo.s32 %t, {self.op('mov.u32', f'%tid.{axis}')}, %size, %t")
            self.emit(f"mul.lo.s32 %size, %size, {self.op('mov.u32', f'%ntid.{axis}')}")
        if self.has_rows and self.rng.random() < 0.5:
            y, z, rows, x, columns = (
                self.op("mov.u32", f"%{name}") for name in ("tid.y", "tid.z", "ntid.y", "tid.x", "ntid.x")
            )
            self.emit(f"mad.lo.s32 %t, {self.op('mad.lo.s32', z, rows, y)}, {columns}, {x}")
        self.emit(f"mad.lo.s32 %g, {self.op('mov.u32', '%ctaid.x')}, %size, %t")
        self.emit(f"mul.lo.s32 %total, {self.op('mov.u32', '%nctaid.x')}, %size")

    def prologue(self):
        for name, kind in [("in", "u64"), ("out", "u64"), ("n", "u32"), ("bias", "u32")]:
            self.emit(f"ld.param.{kind} %{name}, [{name}]")
        self.find_place()
        self.emit(f"ld.global.u32 %zero, [{self.slot(OUTPUT_SLOTS - 1)}]")
        for i in range(WORDS):
            self.emit(f"mov.u32 %w{i}, {self.rng.choice([self.identity, lambda: self.uniform(Scope())])()}")
        for i in range(FLAGS):
            self.emit(f"mov.pred %q{i}, {self.compare(self.identity(), '%n')}")
        for i in range(LOCAL_WORDS):
            self.emit(f"st.local.u32 [array+{4 * i}], %w{i % WORDS}")
        if self.has_barriers:
            self.emit(f"st.shared.u32 [{self.shared_cell('%t')}], %g")
            self.emit("bar.sync 0")

    def epilogue(self):
        self.label("finish")
        if self.has_barriers:
            self.mix(self.op("ld.shared.u32", f"[{self.shared_cell(self.op('rem.u32', self.word(), '%size'))}]"))
        for i in range(FLAGS):
            self.mix(self.op("selp.b32", 1, 2, f"%q{i}"))
        values = [f"%w{i}" for i in range(WORDS)] + [f"%f{i}" for i in range(FLOATS)]
        for i in range(LONGS):
            halves = [self.fresh("r"), self.fresh("r")]
            self.emit(f"mov.b64 {{{', '.join(halves)}}}, %l{i}")
            values += halves
        for number, value in enumerate(values):
            self.emit(f"st.global.b32 [{self.slot(number)}], {value}")
        self.emit("ret")

    def text(self):
        self.prologue()
        for i in range(LONGS):
            self.emit(f"mov.u64 %l{i}, {i + 1}")
        for i in range(FLOATS):
            self.emit(f"mov.f32 %f{i}, 0f3F800000")
        while self.budget > 0:
            self.sequence(Scope())
        self.epilogue()
        registers = {kind: count + 1 for kind, count in self.counts.items()}
        body = "\n".join(self.lines)
        return f"""
.visible .entry {self.name}(.param .u64 in, .param .u64 out, .param .u32 n, .param .u32 bias) {self.directives}{{
    .reg .b32 %r<{registers["r"]}>, %w<{WORDS}>, %f<{FLOATS}>, %n, %bias, %t, %g, %size, %total, %zero;
    .reg .b64 %d<{registers["d"]}>, %l<{LONGS}>, %in, %out;
    .reg .pred %p<{registers["p"]}>, %q<{FLAGS}>;
    .local .align 4 .b32 array[{LOCAL_WORDS}];
    .shared .align 4 .b32 cells[1024];
    .shared .align 16 .b8 structs[{(256 + 32) * 3 // 2 * self.struct_bytes}];
unary: .callprototype (.reg .b32 _) _ (.reg .b32 _);
{body}
}}
"""
