#!/usr/bin/env python3
"""Ask the real QNN and WebGPU providers about one-node models, and record their answers.

Usage: probe_providers.py [PROBES]      (default: tests/providers/probes.txt, rewritten in place)

A line of the file is `QNN WEBGPU NODE`. An answer is `yes`, `no`, or `-` where the runtime cannot
load the model at all; write `? ?` before a new node, and only such lines are asked. A node is:

    Conv-17 group=2 float[1,4,8,8] float[4,2,3,3]=1 _ ->1

that is, the operator with its opset, attributes, and inputs (`=` makes a constant, and one value
fills it; `_` omits an input), then the number of outputs. `q:uint8[1,4]` is an input that comes
through DequantizeLinear, and `->q:uint8` an output that goes through QuantizeLinear.

It needs no accelerator, only (Linux x86-64):
    pip install onnx onnxruntime==1.32.0 onnxruntime-qnn==2.7.0 onnxruntime-ep-webgpu==0.4.0
    apt-get install libvulkan1 chromium    # for SwiftShader
    export VK_ICD_FILENAMES=/usr/lib/chromium/vk_swiftshader_icd.json ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1
"""

import importlib
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

PROBES = Path(__file__).parent.parent / "tests/providers/probes.txt"
PLUGINS = {"qnn": "onnxruntime_qnn", "webgpu": "onnxruntime_ep_webgpu"}
SNAPDRAGON_8_GEN_3 = {"soc_model": "57", "htp_arch": "75", "offload_graph_io_quantization": "0"}
TENSOR = re.compile(r"(q:)?(\w+)\[(.*?)\](?:=(.*))?")
ONNX_OPSET_BESIDE_OTHER_DOMAINS = 21
SCALE = 1 / 256

ort: Any = importlib.import_module("onnxruntime")


def attribute(text: str) -> object:
    if text.startswith("["):
        return [attribute(item) for item in text[1:-1].split(",")]
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?\d+\.\d+", text) else text


def element_type(name: str) -> int:
    return int(onnx.TensorProto.DataType.Value(name.upper()))


def constant(name: str, kind: str, shape: list[int], values: list[float]) -> onnx.TensorProto:
    dtype = helper.tensor_dtype_to_np_dtype(element_type(kind))
    return numpy_helper.from_array(np.resize(np.array(values).astype(dtype), shape), name)


def add_quantiser(graph: onnx.GraphProto, op: str, source: str, target: str, kind: str) -> None:
    graph.initializer.append(constant(f"{target}_scale", "float", [], [SCALE]))
    graph.initializer.append(constant(f"{target}_zero", kind, [], [0]))
    graph.node.append(helper.make_node(op, [source, f"{target}_scale", f"{target}_zero"], [target]))


def add_input(graph: onnx.GraphProto, name: str, tensor: re.Match[str]) -> str:
    quantised, kind, sizes, values = tensor.groups()
    shape = sizes.split(",") if sizes else []
    if values is None:
        dims = [int(size) if size.isdigit() else size for size in shape]
        graph.input.append(helper.make_tensor_value_info(name, element_type(kind), dims))
    else:
        graph.initializer.append(constant(name, kind, list(map(int, shape)), list(map(float, values.split(",")))))
    if not quantised:
        return name
    add_quantiser(graph, "DequantizeLinear", name, f"{name}_float", kind)
    return f"{name}_float"


def build(probe: str, name: str = "probe") -> onnx.ModelProto:
    head, *words = probe.split()
    operator, opset = head.rsplit("-", 1)
    domain, _, op = operator.rpartition(":")
    graph, node, result = onnx.GraphProto(name=name), onnx.NodeProto(name=name, op_type=op, domain=domain), "1"
    for word in words:
        if word.startswith("->"):
            result = word[2:]
        elif word == "_":
            node.input.append("")
        elif tensor := TENSOR.fullmatch(word):
            node.input.append(add_input(graph, f"{name}_in{len(node.input)}", tensor))
        else:
            key, value = word.split("=", 1)
            node.attribute.append(helper.make_attribute(key, attribute(value)))
    node.output.extend(f"{name}_out{i}" for i in range(int(result) if result.isdigit() else 1))
    graph.node.append(node)
    outputs = list(node.output)
    if result.startswith("q:"):
        add_quantiser(graph, "QuantizeLinear", outputs[0], f"{name}_quantised", result[2:])
        outputs = [f"{name}_quantised"]
    graph.output.extend(onnx.ValueInfoProto(name=output) for output in outputs)
    opsets = {"": ONNX_OPSET_BESIDE_OTHER_DOMAINS} | {domain: int(opset)}
    imports = [helper.make_opsetid(*pair) for pair in opsets.items()]
    return helper.make_model(graph, ir_version=10, opset_imports=imports)


def session_options(provider: str) -> Any:
    plugin = importlib.import_module(PLUGINS[provider])
    if all(device.ep_name != plugin.get_ep_name() for device in ort.get_ep_devices()):
        ort.register_execution_provider_library(plugin.get_ep_name(), plugin.get_library_path())
    device = next(device for device in ort.get_ep_devices() if device.ep_name == plugin.get_ep_name())
    settings = {"backend_path": plugin.get_qnn_htp_path(), **SNAPDRAGON_8_GEN_3} if provider == "qnn" else {}
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options.add_provider_for_devices([device], settings)
    return options


def ask(provider: str, probe: str) -> str:
    """`yes` only if the provider takes the operator itself, and not just the function body that replaces it."""
    model, options = build(probe), session_options(provider)
    op = next(node.op_type for node in model.graph.node if node.name == "probe")
    try:
        session = ort.InferenceSession(model.SerializeToString(), options, enable_fallback=False)
    except Exception as error:  # the runtime's exceptions share no base class
        if "NOT_IMPLEMENTED" in str(error):  # the provider left the node to a CPU that has no kernel for it
            return "no"
        print(f"{provider}: {probe}: {error}", file=sys.stderr)
        return "-"
    groups = session.get_provider_graph_assignment_info()
    names = {op, op.removeprefix("Fused")}  # a change of layout turns FusedConv into Conv
    places = {group.ep_name for group in groups for node in group.get_nodes() if node.op_type in names}
    return "yes" if places and "CPUExecutionProvider" not in places else "no"


class Asker:
    """Asks in a worker process, because some nodes crash a provider."""

    def __init__(self) -> None:
        self.worker = ProcessPoolExecutor(1)

    def ask(self, provider: str, probe: str) -> str:
        try:
            return self.worker.submit(ask, provider, probe).result()
        except BrokenProcessPool:
            print(f"{provider}: {probe}: crashed", file=sys.stderr)
            self.worker = ProcessPoolExecutor(1)
            return "-"

    def answer(self, line: str) -> str:
        if not line.startswith("?"):
            return line
        probe = line.split(maxsplit=len(PLUGINS))[-1]
        return " ".join([*(f"{self.ask(provider, probe):3}" for provider in PLUGINS), probe])


if __name__ == "__main__":
    ort.disable_telemetry_events()
    path, asker = Path(sys.argv[1]) if len(sys.argv) > 1 else PROBES, Asker()
    path.write_text("".join(f"{asker.answer(line)}\n" for line in path.read_text().splitlines()))
