"""Seeded random PTX kernels whose threads wait for each other, hand values over, and count on being in step.

Each thread has one value, %v. A step writes PTX that changes it, and makes the same change to a list of all the threads'
values here. So the right result is known by construction, and owes nothing to any tier.
"""

import random
from contextlib import contextmanager

WARP, FULL = 32, 0xFFFFFFFF
BLOCKS = [(32, 1, 1), (64, 1, 1), (96, 1, 1), (256, 1, 1), (20, 1, 1), (72, 1, 1), (16, 4, 1), (8, 8, 2), (24, 3, 1)]
LOCAL_WORDS = 8
PATIENCE = 5_000_000  # The tries after which a careful wait gives up.
REGISTERS = """\
    .reg .b32 %r<{r}>;
    .reg .b64 %d<{d}>;
    .reg .pred %p<{p}>;
"""


def header(old):
    return f".version 8.0\n.target {'sm_60' if old else 'sm_80'}\n.address_size 64\n"


class Code:
    """The body of a function."""

    def __init__(self):
        self.lines = []
        self.counts = {"r": 0, "d": 0, "p": 0, "L": 0}

    def fresh(self, kind):
        self.counts[kind] += 1
        return f"{'' if kind == 'L' else '%'}{kind}{self.counts[kind]}"

    def emit(self, *lines):
        self.lines += [line if line.endswith(":") else f"    {line};" for line in lines]

    def op(self, opcode, *operands, kind="r"):
        result = self.fresh(kind)
        self.emit(f"{opcode} {', '.join(map(str, (result, *operands)))}")
        return result

    def test(self, comparison, a, b):
        return self.op(f"setp.{comparison}.u32", a, b, kind="p")

    def cell(self, base, index):
        return self.op("mad.wide.u32", index, 4, base, kind="d")

    @contextmanager
    def only_if(self, condition):
        end = self.fresh("L")
        self.emit(f"@!{condition} bra {end}")
        yield
        self.emit(f"{end}:")

    @contextmanager
    def repeat(self, trips):
        """Yields the number of the trip."""
        trip, start = self.op("mov.u32", 0), self.fresh("L")
        with self.only_if(self.test("ne", trips, 0)):
            self.emit(f"{start}:")
            yield trip
            self.emit(f"add.u32 {trip}, {trip}, 1")
            self.emit(f"@{self.test('lt', trip, trips)} bra {start}")

    def text(self):
        return REGISTERS.format(**{kind: count + 1 for kind, count in self.counts.items()}) + "\n".join(self.lines)


class Area:
    """Zeroed words that one step has to itself: one for each thread, and a last few for anything else."""

    def __init__(self, kernel, may_be_shared):
        rng, code = kernel.rng, kernel.code
        self.is_shared = may_be_shared and rng.random() < 0.5
        space = "shared" if self.is_shared else "global"
        words = (kernel.threads if self.is_shared else len(kernel.values)) + 2 * kernel.blocks
        name = kernel.declare(space, words)
        self.space = rng.choice([f".{space}", f".{space}", ""])
        self.base = code.op("mov.u64" if self.space else f"cvta.{space}.u64", name, kind="d")
        self.own = "%t" if self.is_shared else "%g"
        self.spare = code.op("mad.lo.u32", "%ctaid.x", 2, words - 2 * kernel.blocks)
        if self.is_shared:
            code.emit(f"st{self.space}.u32 [{code.cell(self.base, '%t')}], 0")
            code.emit(f"st{self.space}.u64 [{code.cell(self.base, self.spare)}], 0", "bar.sync 0")

    def of_thread(self, code, thread):
        """The cell of a thread of this block."""
        return code.cell(self.base, code.op("add.u32", code.op("sub.u32", self.own, "%t"), thread))


class Protocol:
    def __init__(self, name, seed, old):
        """Lanes of an `old` GPU cannot wait for each other, but its ordinary accesses are in step everywhere."""
        self.name, self.old = name, old
        self.rng = rng = random.Random(seed)
        self.block = rng.choice(BLOCKS)
        self.threads = self.block[0] * self.block[1] * self.block[2]
        self.blocks = rng.choice([1, 2, 3, 7])
        self.values = list(range(1, self.blocks * self.threads + 1))
        self.code, self.declarations, self.shared = Code(), [], []
        self.filler = rng.choice([0, 0, 0, 3, 3, 40, 250, 900])
        self.has_calls = rng.random() < 0.25
        steps = [self.exchange, self.exchange, self.hand_over, self.hand_over, self.elect, self.meet_grid]
        steps += [self.skew_barriers] + [self.lock, self.split_shuffle, self.shuffle_on_own_trip] * (not old)
        steps += [self.lock_cells, self.take_tickets, self.pass_phases] * (not old)
        self.prologue()
        if rng.random() < 0.3:  # A barrier with a count needs a fiber for each warp.
            self.code.emit(f"bar.sync 1, {-(-self.threads // WARP) * WARP}")
        kept = self.keep_locally() if rng.random() < 0.3 else None
        for _ in range(rng.randint(1, 5)):
            self.compute()
            rng.choice(steps)()
        self.epilogue(kept)

    def declare(self, space, words, values=()):
        name = f"{self.name}_{len(self.declarations) + len(self.shared)}"
        start = f" = {{{', '.join(map(str, values))}}}" if values else ""
        (self.shared if space == "shared" else self.declarations).append(
            f".{space} .align 8 .u32 {name}[{words}]{start};"
        )
        return name

    def look_up(self, numbers):
        """A register in which each thread of the grid has its own of the numbers."""
        table = self.code.op("mov.u64", self.declare("global", len(numbers), numbers), kind="d")
        return self.code.op("ld.global.nc.u32", f"[{self.code.cell(table, '%g')}]")

    def choose(self, chance):
        """Which threads do something, and the same as a predicate."""
        chosen = [int(self.rng.random() < chance) for _ in self.values]
        return chosen, self.code.test("ne", self.look_up(chosen), 0)

    def groups(self, size):
        """The threads of each warp or block."""
        starts = range(0, len(self.values), self.threads)
        return [range(s + t, s + min(t + size, self.threads)) for s in starts for t in range(0, self.threads, size)]

    def absorb(self, register, numbers):
        self.code.emit(f"mad.lo.u32 %v, %v, 5, {register}")
        self.values = [(v * 5 + n) & FULL for v, n in zip(self.values, numbers, strict=True)]

    def call(self, write, *arguments):
        """Has write(code, *arguments) stand here, or in a function. Addresses come first, and then one number."""
        if not self.has_calls or self.rng.random() < 0.3:
            return write(self.code, *arguments)
        name, code = f"{self.name}_{len(self.declarations) + len(self.shared)}", Code()
        names = [f"%a{i}" for i in range(len(arguments))]
        parameters = ", ".join(f".reg .b{32 if each == names[-1] else 64} {each}" for each in names)
        if self.rng.random() < 0.5:  # Recursion keeps it from being inlined, though it never happens.
            never = code.test("eq", code.op("mov.u32", "%nctaid.y"), 0)
            code.emit(f"@{never} call (%result), {name}, ({', '.join(names)})")
        code.emit(f"mov.u32 %result, {write(code, *names)}", "ret")
        self.declarations.append(f".func (.reg .b32 %result) {name}({parameters}) {{\n{code.text()}\n}}")
        self.declarations.append(f".global .u64 {name}_pointer = {name};")
        result, shape = self.code.fresh("r"), self.code.fresh("L")
        if self.rng.random() < 0.3:
            self.code.emit(f"call ({result}), {name}, ({', '.join(arguments)})")
            return result
        pointer = self.code.op("ld.global.u64", f"[{name}_pointer]", kind="d")
        self.code.emit(f"{shape}: .callprototype (.reg .b32 _) _ ({parameters.replace('%a', '_')})")
        self.code.emit(f"call ({result}), {pointer}, ({', '.join(arguments)}), {shape}")
        return result

    def observe(self, code, area, address):
        space = area.space
        ways = [f"ld.volatile{space}.u32 @, [{address}]"] * 2 + [f"atom{space}.add.u32 @, [{address}], 0"]
        ways += [f"atom{space}.cas.b32 @, [{address}], 0, 0", f"membar.gl;\n    ld{space}.u32 @, [{address}]"]
        ways += [f"ld.acquire.gpu{space}.u32 @, [{address}]"] * (not self.old)
        ways += [f"ld.global.cg.u32 @, [{address}]"] * (space == ".global")
        seen = code.fresh("r")
        code.emit(self.rng.choice(ways).replace("@", seen))
        return seen

    def wait(self, area, address):
        """Waits until the word is not zero, and returns a register that holds it."""

        def write(code, address, scrap):
            start, end, tries, noise = (
                code.fresh("L"),
                code.fresh("L"),
                code.op("mov.u32", 0),
                code.op("mov.u32", scrap),
            )
            manner = self.rng.choice(["plain", "plain", "limit", "pause", "busy", "flag"])
            code.emit(f"{start}:")
            seen = self.observe(code, area, address)
            if manner == "flag":
                is_over = code.op("mov.u32", 0)
                with code.only_if(code.test("ne", seen, 0)):
                    code.emit(f"mov.u32 {is_over}, 1")
            code.emit(f"@{code.test('ne', is_over if manner == 'flag' else seen, 0)} bra {end}")
            code.emit(f"add.u32 {tries}, {tries}, 1")
            if manner == "limit":
                code.emit(f"@{code.test('gt', tries, PATIENCE)} bra {end}")
            elif manner == "pause":
                with code.repeat(code.op("min.u32", tries, 3)):
                    code.emit("membar.cta" if self.old else "nanosleep.u32 20")
            elif manner == "busy":
                code.emit(f"mul.lo.u32 {noise}, {noise}, {tries}")
                code.emit(f"@{code.test('eq', code.op('or.b32', noise, tries), 0)} bra {end}")
            code.emit(f"bra {start}", f"{end}:")
            return seen

        return self.call(write, address, "%v")

    def publish(self, area, address, value):
        ways = [f"st.volatile{area.space}.u32 [{address}], {value}", f"red{area.space}.or.b32 [{address}], {value}"]
        self.code.emit(self.rng.choice(ways))

    def synchronize_warp(self):
        """After lanes have waited for each other, nothing else brings them together."""
        self.code.emit("bar.sync 0" if self.old or self.rng.random() < 0.3 else f"bar.warp.sync {FULL}")

    def compute(self):
        for _ in range(self.filler):
            factor, shift = self.rng.randrange(FULL) | 1, self.rng.randrange(1, 32)
            self.code.emit(f"mul.lo.u32 %v, %v, {factor}")
            self.code.emit(f"xor.b32 %v, %v, {self.code.op('shr.u32', '%v', shift)}")
            self.values = [(v * factor & FULL) ^ (v * factor & FULL) >> shift for v in self.values]

    def partners(self, size):
        """For each thread, some thread of its warp or block. The register has that one's number in the block."""
        partners = [self.rng.choice(group) for group in self.groups(size) for _ in group]
        return partners, self.look_up([partner % self.threads for partner in partners])

    def exchange(self):
        """Lanes pass values through memory with no synchronization, in a branch and for differing numbers of trips."""
        code, area = self.code, Area(self, True)
        access = self.rng.choice([".volatile", ".volatile", "" if self.old or not self.has_calls else ".volatile"])
        access += area.space
        chosen, is_chosen = self.choose(self.rng.choice([0.1, 0.5, 1]))
        most = self.rng.choice([1, 3, 3, 70])
        trips = [self.rng.randint(self.rng.choice([0, most]), most) for _ in self.values]
        partners, partner = self.partners(WARP)
        sources, source = self.partners(WARP)
        own = area.of_thread(code, "%t")

        def write(code, own, other, trips):
            with code.repeat(trips) as trip:
                found = code.op(f"ld{access}.u32", f"[{other}]")
                code.emit(f"st{access}.u32 [{own}], {code.op('mad.lo.u32', found, 3, trip)}")
            return trips

        code.emit(f"st{access}.u32 [{own}], %v")
        with code.only_if(is_chosen):
            self.call(write, own, area.of_thread(code, partner), self.look_up(trips))
        cells = self.values
        for trip in range(most):
            runs = [chosen[t] and trip < trips[t] for t in range(len(cells))]
            cells = [(cells[partners[t]] * 3 + trip) & FULL if runs[t] else cells[t] for t in range(len(cells))]
        self.absorb(code.op(f"ld{access}.u32", f"[{area.of_thread(code, source)}]"), [cells[s] for s in sources])

    def hand_over(self):
        """In some order that has no cycle, threads wait for the value of one that comes before them."""
        reach = self.rng.choice(["block", "grid"] + ["warp"] * (not self.old))
        code, area = self.code, Area(self, reach != "grid")
        groups = (
            [range(len(self.values))] if reach == "grid" else self.groups(WARP if reach == "warp" else self.threads)
        )
        warp_of = {t: number for number, warp in enumerate(self.groups(WARP)) for t in warp}
        places = self.rng.sample(range(len(self.values)), len(self.values))
        givers, found, chance = [FULL] * len(self.values), [0] * len(self.values), self.rng.choice([0.03, 0.3, 1])
        for group in groups:
            order = sorted(group, key=lambda t: places[warp_of[t] if self.old else t])
            for i, t in enumerate(order):
                earlier = [e for e in order[max(0, i - 40) : i] if not self.old or warp_of[e] != warp_of[t]]
                if earlier and self.rng.random() < chance:
                    giver = self.rng.choice(earlier)
                    givers[t] = giver % self.threads if area.is_shared else giver
                    found[t] = (self.values[giver] + found[giver]) & FULL | 1
        giver, seen = self.look_up(givers), code.op("mov.u32", 0)
        with code.only_if(code.test("ne", giver, FULL)):
            code.emit(f"mov.u32 {seen}, {self.wait(area, code.cell(area.base, giver))}")
        self.publish(area, code.cell(area.base, area.own), code.op("or.b32", code.op("add.u32", "%v", seen), 1))
        self.absorb(seen, found)
        self.synchronize_warp()

    def elect(self):
        """One lane waits for the last warp, and the rest of its own warp read what it found without synchronizing."""
        code, signal, area = self.code, Area(self, True), Area(self, True)
        last = self.threads - 1
        code.emit("bar.sync 0")
        flag, first = code.cell(signal.base, signal.spare), area.of_thread(code, code.op("and.b32", "%t", -WARP))
        with code.only_if(code.test("eq", "%t", last)):
            self.publish(signal, flag, code.op("or.b32", "%v", 1))
        with code.only_if(code.test("eq", "%laneid", 0)):
            code.emit(f"st.volatile{area.space}.u32 [{first}], {self.wait(signal, flag)}")
        seen = code.op(f"ld.volatile{area.space}.u32", f"[{first}]")
        self.absorb(seen, [self.values[block[last]] | 1 for block in self.groups(self.threads) for _ in block])

    def lock(self):
        code, area = self.code, Area(self, True)
        chosen, is_chosen = self.choose(self.rng.choice([0.05, 0.5, 1]))
        lock, start = code.cell(area.base, area.spare), code.fresh("L")
        with code.only_if(is_chosen):
            code.emit(f"{start}:")
            attempt = self.rng.choice(
                [f"atom{area.space}.cas.b32 @, [{lock}], 0, 1", f"atom{area.space}.exch.b32 @, [{lock}], 1"]
            )
            old = code.fresh("r")
            code.emit(attempt.replace("@", old))
            code.emit(f"@{code.test('ne', old, 0)} bra {start}", "membar.gl")
            total = code.op("add.u32", code.op(f"ld.volatile{area.space}.u32", f"[{lock}+4]"), "%v")
            code.emit(f"st.volatile{area.space}.u32 [{lock}+4], {total}", "membar.gl")
            code.op(f"atom{area.space}.exch.b32", f"[{lock}]", 0)
        code.emit("bar.sync 0")
        sums = [sum(self.values[t] * chosen[t] for t in block) for block in self.groups(self.threads) for _ in block]
        self.absorb(code.op(f"ld.volatile{area.space}.u32", f"[{lock}+4]"), sums)

    def lock_cells(self):
        """Each thread adds to a few cells under their own locks, which it first tries outside the loop."""
        code, locks, totals = self.code, Area(self, True), Area(self, True)
        spread, rounds = self.rng.choice([1, 3, 16]), self.rng.choice([1, 3])
        cells = [self.rng.randrange(spread) for _ in self.values]
        cell, kept = self.look_up(cells), code.op("mov.u32", 0)
        with code.repeat(code.op("add.u32", "%n", rounds)) as trip:
            index = code.op("rem.u32", code.op("add.u32", cell, trip), spread)
            lock, total = locks.of_thread(code, index), totals.of_thread(code, index)

            def is_taken():
                return code.test("ne", code.op(f"atom{locks.space}.cas.b32", f"[{lock}]", 0, 1), 0)

            with code.only_if(is_taken()):
                start = code.fresh("L")
                code.emit(f"{start}:", "nanosleep.u32 20")
                code.emit(f"@{is_taken()} bra {start}")
            code.emit("membar.gl", f"add.u32 {kept}, {kept}, {index}")
            updated = code.op("add.u32", code.op(f"ld.volatile{totals.space}.u32", f"[{total}]"), "%v")
            code.emit(f"st.volatile{totals.space}.u32 [{total}], {updated}", "membar.gl")
            code.emit(f"st.volatile{locks.space}.u32 [{lock}], 0")
        code.emit("bar.sync 0")
        visits = [[(cell + trip) % spread for trip in range(rounds)] for cell in cells]
        sums = []
        for block in self.groups(self.threads):
            of_cell = [sum(self.values[t] * visits[t].count(cell) for t in block) for cell in range(spread)]
            sums += [of_cell[cells[t]] + sum(visits[t]) for t in block]
        seen = code.op(f"ld.volatile{totals.space}.u32", f"[{totals.of_thread(code, cell)}]")
        self.absorb(code.op("add.u32", seen, kept), sums)

    def take_tickets(self):
        """The threads of a block fold their values into one word, in an order that is given."""
        code, area = self.code, Area(self, True)
        blocks = self.groups(self.threads)
        tickets = [ticket for _ in blocks for ticket in self.rng.sample(range(self.threads), self.threads)]
        ticket, turn, start = self.look_up(tickets), code.cell(area.base, area.spare), code.fresh("L")
        code.emit(f"{start}:")
        code.emit(f"@{code.test('ne', self.observe(code, area, turn), ticket)} bra {start}", "membar.gl")
        seen = code.op(f"ld.volatile{area.space}.u32", f"[{turn}+4]")
        code.emit(f"st.volatile{area.space}.u32 [{turn}+4], {code.op('mad.lo.u32', seen, 3, '%v')}", "membar.gl")
        code.emit(f"red{area.space}.add.u32 [{turn}], 1")
        found = [0] * len(self.values)
        for block in blocks:
            word = 0
            for t in sorted(block, key=lambda t: tickets[t]):
                found[t], word = word, (word * 3 + self.values[t]) & FULL
        self.absorb(seen, found)
        self.synchronize_warp()

    def pass_phases(self):
        """Threads exchange values behind an mbarrier, at which some arrive earlier than others."""
        code, area, barrier = self.code, Area(self, True), self.declare("shared", 2)
        _, is_early = self.choose(self.rng.choice([0, 0.5, 1]))
        code.emit(f"@{code.test('eq', '%t', 0)} mbarrier.init.shared.b64 [{barrier}], {self.threads}", "bar.sync 0")

        def pass_phase(parity):
            token, start = code.fresh("d"), code.fresh("L")
            for guard in self.rng.choice([[""], [""], [f"@{is_early} ", f"@!{is_early} "]]):
                code.emit(f"{guard}mbarrier.arrive.shared.b64 {token}, [{barrier}]")
            code.emit(f"{start}:")
            form, awaited = self.rng.choice([("", token), (".parity", parity)])
            is_over = code.op(f"mbarrier.test_wait{form}.shared.b64", f"[{barrier}]", awaited, kind="p")
            code.emit(f"@!{is_over} bra {start}")

        partners, partner = self.partners(self.threads)
        rounds = self.rng.choice([1, 2, 40])
        with code.repeat(code.op("add.u32", "%n", rounds)):
            code.emit(f"st{area.space}.u32 [{area.of_thread(code, '%t')}], %v")
            pass_phase(0)
            seen = code.op(f"ld{area.space}.u32", f"[{area.of_thread(code, partner)}]")
            code.emit(f"mad.lo.u32 %v, %v, 5, {seen}")
            pass_phase(1)
        for _ in range(rounds):
            self.values = [(v * 5 + self.values[p]) & FULL for v, p in zip(self.values, partners, strict=True)]
        self.synchronize_warp()

    def meet_grid(self):
        """Blocks meet at a counter, which one thread of each polls and hands on through shared memory."""
        code, area = self.code, Area(self, False)
        counter = code.op("mov.u64", self.declare("global", 1), kind="d")
        box, start = self.declare("shared", 1), code.fresh("L")
        is_first = code.test("eq", "%t", 0)
        code.emit(f"st.volatile{area.space}.u32 [{code.cell(area.base, '%g')}], %v", "membar.gl", "bar.sync 0")
        code.emit(f"@{is_first} red.global.add.u32 [{counter}], 1", f"{start}:")
        with code.only_if(is_first):
            code.emit(f"st.shared.u32 [{box}], {code.op('atom.global.add.u32', f'[{counter}]', 0)}")
        code.emit("bar.sync 0")
        count = code.op("ld.shared.u32", f"[{box}]")
        code.emit("bar.sync 0", f"@{code.test('lt', count, self.blocks)} bra {start}", "membar.gl")
        sources = [self.rng.randrange(len(self.values)) for _ in self.values]
        seen = code.op(f"ld.volatile{area.space}.u32", f"[{code.cell(area.base, self.look_up(sources))}]")
        self.absorb(seen, [self.values[source] for source in sources])

    def skew_barriers(self):
        """Every thread passes two barriers, but whole warps or single lanes do so at different places."""
        code, area = self.code, Area(self, True)
        size = WARP if self.old else self.rng.choice([1, WARP])
        sides = [side for group in self.groups(size) for side in [self.rng.randrange(2)] * len(group)]
        side, seen = self.look_up(sides), code.op("mov.u32", 0)
        partners, partner = self.partners(self.threads)
        barrier = "bar.sync 0" if size == WARP else "barrier.sync 0"
        for here in range(2):
            with code.only_if(code.test("eq", side, here)):
                code.emit(
                    f"st{area.space}.u32 [{area.of_thread(code, '%t')}], {code.op('add.u32', '%v', here)}", barrier
                )
                code.emit(f"ld{area.space}.u32 {seen}, [{area.of_thread(code, partner)}]")
        code.emit(barrier)
        self.absorb(seen, [self.values[t] + sides[t] for t in partners])

    def members(self):
        """Some lanes of each warp, their mask from a vote, and for each one of them to read from."""
        chosen, is_chosen = self.choose(self.rng.choice([0.3, 1]))
        mask = self.code.op("vote.sync.ballot.b32", is_chosen, FULL)
        sources = [self.rng.choice([s for s in warp if chosen[s]] or [t]) for warp in self.groups(WARP) for t in warp]
        return chosen, is_chosen, mask, sources, self.look_up([source % self.threads % WARP for source in sources])

    def split_shuffle(self):
        """The members of a shuffle come to it in the two arms of a branch."""
        code = self.code
        chosen, is_chosen, mask, sources, source = self.members()
        sides = [self.rng.randrange(2) for _ in self.values]
        side, seen = self.look_up(sides), code.op("mov.u32", 0)
        with code.only_if(is_chosen):
            for here in range(2):
                with code.only_if(code.test("eq", side, here)):
                    code.emit(f"shfl.sync.idx.b32 {seen}, {code.op('add.u32', '%v', here)}, {source}, 31, {mask}")
        self.absorb(seen, [(self.values[s] + sides[s]) * chosen[t] for t, s in enumerate(sources)])
        self.synchronize_warp()

    def shuffle_on_own_trip(self):
        """They come to it on different trips of a loop."""
        code = self.code
        chosen, is_chosen, mask, sources, source = self.members()
        turns = [self.rng.randrange(3) for _ in self.values]
        turn, seen = self.look_up(turns), code.op("mov.u32", 0)
        trips = code.op("add.u32", "%n", 3)
        with code.only_if(is_chosen), code.repeat(trips) as trip, code.only_if(code.test("eq", turn, trip)):
            code.emit(f"shfl.sync.idx.b32 {seen}, {code.op('add.u32', '%v', trip)}, {source}, 31, {mask}")
        self.absorb(seen, [(self.values[s] + turns[s]) * chosen[t] for t, s in enumerate(sources)])
        self.synchronize_warp()

    def keep_locally(self):
        """A local array that lives through all the steps. Returns the address and the value of one of its words."""
        code = self.code
        code.emit(f".local .align 4 .u32 words[{LOCAL_WORDS}]")
        base = code.op("mov.u64", "words", kind="d")
        for i in range(LOCAL_WORDS):
            code.emit(f"st.local.u32 [{base}+{4 * i}], {code.op('mul.lo.u32', '%v', i + 2)}")
        kept = [v * (v % LOCAL_WORDS + 2) for v in self.values]
        return code.cell(base, code.op("and.b32", "%v", LOCAL_WORDS - 1)), kept

    def prologue(self):
        code = self.code
        code.emit("mov.u32 %t, %tid.x", "ld.param.u32 %n, [n]")
        if self.threads > self.block[0]:
            row = code.op("mad.lo.u32", code.op("mov.u32", "%tid.z"), self.block[1], code.op("mov.u32", "%tid.y"))
            code.emit(f"mad.lo.u32 %t, {row}, {self.block[0]}, %t")
        code.emit(f"mad.lo.u32 %g, {code.op('mov.u32', '%ctaid.x')}, {self.threads}, %t", "add.u32 %v, %g, 1")

    def epilogue(self, kept):
        code = self.code
        if kept:
            self.absorb(code.op("ld.local.u32", f"[{kept[0]}]"), kept[1])
        code.emit(f"st.global.u32 [{code.cell(code.op('ld.param.u64', '[output]', kind='d'), '%g')}], %v", "ret")

    def text(self):
        parameters = ".param .u64 input, .param .u64 output, .param .u32 n, .param .u32 bias"
        entry = f".visible .entry {self.name}({parameters}) {{\n    .reg .b32 %t, %g, %v, %n;"
        return "\n".join([*self.declarations, entry, *self.shared, self.code.text(), "}\n"])
