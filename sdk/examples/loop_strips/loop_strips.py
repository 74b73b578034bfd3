import triode
from triode import ir


@triode.transformation
class LoopStrips:
    """Cuts an independent loop into parallel strips, each of which runs in order."""

    pattern = ir.match.loop("loop")
    size: int = 64

    def check(self):
        if self.size < 1:
            return ir.refuse("a strip needs at least one point")
        return ir.iterations_independent(self.loop)

    def apply(self, rewriter):
        strips, points = self.loop.op.dims[0].strip_mine(self.size)
        strip = self.loop.op.replace(dims=[points])
        rewriter.replace(self.loop, ir.Nest("map", [strips], [strip]))
