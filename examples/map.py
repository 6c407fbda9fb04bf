"""Fan-out: one step runs for each item, at most four at once, and the results keep their order."""

import asyncio
import zlib

from tripdemo import flow


def squeezed(text: str) -> int:
    return len(zlib.compress(text.encode()))


def plainest(texts: list[str], sizes: list[int]) -> str:
    return min(zip(texts, sizes, strict=True), key=lambda pair: pair[1] / len(pair[0]))[0]


each = flow.Map("each", flow.Agent("squeezed", squeezed), over="texts", item="text", output="sizes", limit=4)
workflow = flow.Workflow(flow.Sequence("compare", each, flow.Agent("plainest", plainest)), inputs=["texts"])

if __name__ == "__main__":
    texts = ["The quick brown fox jumps over a lazy dog", "on and on and on and on and on", "Mind the gap"]
    result = asyncio.run(workflow.run({"texts": texts}))
    print(result.scope["sizes"], "Most repetitive:", result.output)
