"""CPU time and memory of importing traces of growing size: python benchmarks/trace_import.py"""

import json
import time
import tracemalloc

from tripdemo.importing import read_traces

SHAPES = {"tree": lambda n: n // 8, "chain": lambda n: n - 1}


def export(count, parent_of):
    def span(n):
        values = {
            "gen_ai.request.model": "m",
            "gen_ai.prompt": "word " * 40,
            "gen_ai.usage.input_tokens": "40",
        }
        return {
            "traceId": "ab" * 16,
            "spanId": f"{n:016x}",
            "parentSpanId": f"{parent_of(n):016x}",
            "name": f"step {n % 20}",
            "startTimeUnixNano": str(17 * 10**17 + n * 1000),
            "endTimeUnixNano": str(17 * 10**17 + (2 * count - n) * 1000),
            "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in values.items()],
        }

    spans = [span(n) for n in range(1, count + 1)]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()


def seconds(data):
    began = time.process_time()
    read_traces(data)
    return time.process_time() - began


def megabytes(data):
    tracemalloc.start()
    read_traces(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


if __name__ == "__main__":
    for shape, parent_of in SHAPES.items():
        for count in (1_000, 10_000, 50_000):
            data = export(count, parent_of)
            cpu = min(seconds(data) for _ in range(3 if count < 50_000 else 1))
            memory = f"{megabytes(data):6.1f} MB at peak" if count < 50_000 else ""
            print(f"{shape:6}{count:7,} spans {len(data) / 2**20:5.1f} MB {cpu:7.3f} s {memory}")
