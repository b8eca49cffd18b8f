#!/usr/bin/env python3
"""Where the real QNN and WebGPU providers place nodes, once a model's input shapes are fixed.

Usage: placements.py ZOO OUT.json     records the answers that the `providers` check reads

Recording needs no accelerator, only (Linux x86-64):
  pip install onnxruntime-qnn==2.7.0 onnxruntime-ep-webgpu==0.4.0
  apt-get install libvulkan1 chromium    # for SwiftShader; Debian 12's Mesa is too old
  export VK_ICD_FILENAMES=/usr/lib/chromium/vk_swiftshader_icd.json ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1
"""

import importlib
import json
import multiprocessing
import sys
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path

import onnx
import onnxruntime as ort
import pins
import reference
import upstream
from product import Product

PLUGINS = {"qnn": "onnxruntime_qnn", "webgpu": "onnxruntime_ep_webgpu"}
QNN_SETTINGS = {"soc_model": "57", "htp_arch": "75", "offload_graph_io_quantization": "0"}  # Snapdragon 8 Gen 3
INSERTED = {"Transpose", "MemcpyToHost", "MemcpyFromHost"}  # the runtime adds these while placing
SECONDS = 60


def place(provider: str, model: Path, shapes: dict[str, list[int]], reply: Connection) -> None:
    plugin = importlib.import_module(PLUGINS[provider])
    ort.disable_telemetry_events()
    ort.register_execution_provider_library(plugin.get_ep_name(), plugin.get_library_path())
    device = next(d for d in ort.get_ep_devices() if d.ep_name == plugin.get_ep_name())
    settings = {"backend_path": plugin.get_qnn_htp_path(), **QNN_SETTINGS} if provider == "qnn" else {}
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options.add_provider_for_devices([device], settings)
    data = upstream.with_fixed_inputs(onnx.load(model), shapes).SerializeToString()
    groups = ort.InferenceSession(data, options, enable_fallback=False).get_provider_graph_assignment_info()
    cpu = Counter(n.op_type for g in groups if g.ep_name == "CPUExecutionProvider" for n in g.get_nodes())
    taken = [len(g.get_nodes()) for g in groups if g.ep_name == plugin.get_ep_name()]
    reply.send({"on_cpu": cpu, "on_provider": sum(taken)} | ({"partitions": len(taken)} if provider == "qnn" else {}))


def record(zoo: Path, out: Path) -> None:
    """A model that a provider fails on, or takes too long over, gets no answer."""
    answers = {provider: {} for provider in PLUGINS}
    for path, answer in reference.load(zoo).items():
        for provider in PLUGINS:
            ours, theirs = multiprocessing.Pipe()
            child = multiprocessing.Process(target=place, args=(provider, zoo / path, answer["input_shapes"], theirs))
            child.start()
            child.join(SECONDS)
            child.kill()
            if ours.poll():
                answers[provider][path] = ours.recv()
    out.write_text(json.dumps(answers, indent=1, sort_keys=True) + "\n")


def check(product: Product, zoo: Path) -> tuple[bool, str]:
    answers, figures, findings = reference.load(zoo), [], []
    for provider, placed in json.loads((zoo / "placements.json").read_text()).items():
        same = []
        findings += [f"{provider} has no answer for {path}" for path in answers if path not in placed]
        for path, real in placed.items():
            nodes = product.inspect(zoo / path, "--provider", provider, shapes=answers[path]["input_shapes"])["nodes"]
            want, got = set(real["on_cpu"]) - INSERTED, {n["op_type"] for n in nodes if n["fallback"]} - INSERTED
            same.append(want == got)
            if want != got:
                findings.append(f"{provider} also leaves {sorted(want - got)} and takes {sorted(got - want)} in {path}")
        figures.append(f"{provider} {sum(same)} of {len(same)}")
    met = pins.hold("providers", findings)
    return met, f"same operators left on the CPU as by the real provider: {', '.join(figures)}"


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    record(Path(sys.argv[1]), Path(sys.argv[2]))
