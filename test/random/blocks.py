"""Random kernels whose blocks the runtime may merge, or whose size of block is required, or both."""

import math

from kernels import EDGES, Kernel

ROWS = [(x, 1, 1) for x in (1, 2, 5, 8, 12, 16, 32, 40, 64, 96, 250)]
BOXES = [(8, 8, 1), (4, 4, 4), (1, 64, 1), (16, 2, 1), (16, 16, 1), (16, 3, 2), (2, 8, 1), (7, 5, 3), (32, 4, 1)]
BOXES += [(48, 2, 1), (8, 2, 1)]


class BlockKernel(Kernel):
    def __init__(self, name, seed):
        super().__init__(name, seed)
        rng = self.rng
        self.budget = min(self.budget, 8)
        self.style = rng.choice(["any", "any", "sum", "sum", "grid", "constant", "block"])
        self.has_rows &= self.style != "block"
        self.blocks = ROWS + BOXES * 2 * self.has_rows
        self.width = rng.choice(self.blocks)[0]
        if self.style == "block":
            self.blocks = [(1, 1, 1)] * 4
        elif self.style == "constant":
            self.blocks = [block for block in self.blocks if block[0] == self.width] * 2
        if self.style == "any" or rng.random() < 0.25:
            self.blocks = [rng.choice(self.blocks)] * 3
            self.directives = ".reqntid {}, {}, {} ".format(*self.blocks[0])
        if self.style != "any":
            self.has_barriers = self.has_collectives = False
            self.ids, self.uniforms = ["%g", "%t"], ["%n", "%bias"]
            knows_block = [self.exchange, self.collective, self.call, self.write_structs]
            self.statements = [statement for statement in self.statements if statement not in knows_block]

    def special(self, name):
        return self.op("mov.u32", f"%{name}")

    def find_place(self):
        """Here %t is the thread's column in the grid. The launch passes the grid's size as `bias`."""
        if self.style == "any":
            super().find_place()
            return
        width = self.width if self.style == "constant" else self.special("ntid.x")
        if self.style == "block":
            self.emit("mov.u32 %t, %ctaid.x")
        else:
            self.emit(f"mad.lo.s32 %t, {self.special('ctaid.x')}, {width}, {self.special('tid.x')}")
        row, rows = 0, 1
        if self.has_rows:
            row = self.op("mad.lo.s32", self.special("tid.z"), self.special("ntid.y"), self.special("tid.y"))
            rows = self.op("mul.lo.s32", self.special("ntid.y"), self.special("ntid.z"))
        if self.style == "grid":
            columns = self.op("mul.lo.s32", self.special("nctaid.x"), width)
        else:
            columns = self.op("div.u32", "%bias", rows)
        self.emit(f"mad.lo.s32 %g, {columns}, {row}, %t")
        self.emit(f"mul.lo.s32 %total, {columns}, {rows}")

    def launches(self, rng):
        for block in dict.fromkeys(self.blocks) if len(self.blocks) > 8 else self.blocks:
            count = rng.choice([rng.randint(1, 300 // block[0] + 8), 4 * (64 // math.gcd(block[0], 64))])
            count = min(count, 20000 // math.prod(block))
            bias = rng.choice(EDGES) % 2**32 if self.style == "any" else count * math.prod(block)
            yield " ".join(map(str, (self.name, count, *block, rng.randrange(100), bias)))
