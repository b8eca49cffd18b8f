#!/usr/bin/env python3
"""Write tests/fixtures/ort: small models of our own, converted to the ORT format by the installed onnxruntime.

They tie `proto/ort.fbs` to what the runtime really writes, with no need for Python in `cargo test`.
"""

from pathlib import Path

import onnx.parser
import onnxruntime

FOLDER = Path(__file__).resolve().parent.parent / "tests/fixtures/ort"
HEADER = '<ir_version: 10, opset_import: ["" : 17]>'

CONVOLUTION = """
convolution (float[batch, 1, 4, 4] x) => (float[batch, 2, 1, 1] y) <float[2, 1, 1, 1] w = {1, 2}> {
    c = Conv(x, w)
    r = Relu(c)
    y = GlobalAveragePool(r)
}"""
QUANTISED = """
quantised (uint8[1, 1, 4, 4] x) => (uint8[1, 1, 3, 3] y) <float scale = {0.5}, uint8 zero = {0}> {
    wide = DequantizeLinear(x, scale, zero)
    pooled = MaxPool <kernel_shape = [2, 2]> (wide)
    y = QuantizeLinear(pooled, scale, zero)
}"""
BRANCHES = """
branches (int64[2] ids, bool flag) => (int32[2, 3] y) <int64 depth = {3}, float[2] levels = {0, 1}> {
    hot = OneHot(ids, depth, levels)
    chosen = If <
        then_branch = negate () => (float[2, 3] negated) { negated = Neg(hot) },
        else_branch = root () => (float[2, 3] rooted) { rooted = Sqrt(hot) }
    > (flag)
    y = Cast <to = 6> (chosen)
}"""
# Kernels that call the code of Transpose and Concat, with other types than those operators' own nodes have.
TRANSPOSED = """
transposed (uint8[1, 8, 8, 16] x) => (uint8[1, 16, 8, 8] y) {
    y = Transpose <perm = [0, 3, 1, 2]> (x)
}"""
SOFTMAX = """
softmax (float[1, 16, 8, 8] x) => (float[1, 16, 8, 8] y) {
    y = Softmax <axis = 1> (x)
}"""
TRANSPOSED_SOFTMAX = """
transposed_softmax (uint8[1, 8, 8, 16] x) => (float[1, 16, 8, 8] y) {
    planes = Transpose <perm = [0, 3, 1, 2]> (x)
    wide = Cast <to = 1> (planes)
    y = Softmax <axis = 1> (wide)
}"""
JOINED_SEQUENCE = """
joined_sequence (bool[4] flags, int64[1] size) => (bool[8] y, int64[2] sizes) {
    pair = SequenceConstruct(flags, flags)
    y = ConcatFromSequence <axis = 0> (pair)
    sizes = Concat <axis = 0> (size, size)
}"""


def convert(name: str, graph: str, defer: bool = False) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(FOLDER / name)
    if defer:
        options.add_session_config_entry("optimization.minimal_build_optimizations", "save")
    model = onnx.parser.parse_model(HEADER + graph)
    onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    convert("fused.ort", CONVOLUTION)
    convert("deferred.ort", CONVOLUTION, defer=True)
    convert("quantised.ort", QUANTISED, defer=True)
    convert("branches.ort", BRANCHES)
    convert("transposed.ort", TRANSPOSED)
    convert("softmax.ort", SOFTMAX)
    convert("transposed_softmax.ort", TRANSPOSED_SOFTMAX)
    convert("joined_sequence.ort", JOINED_SEQUENCE)
