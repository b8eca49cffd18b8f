#!/usr/bin/env python3
"""Write tests/zoo, the sample zoo, from the weightless graphs of the parity suite.

Each weight becomes a reference to a side file that does not exist, so the models are small and realistic.
"""

import lzma
import math
from collections.abc import Iterator
from pathlib import Path

import onnx

TESTS = Path(__file__).resolve().parent.parent / "tests"
MODELS = {
    "vision/mobilenet_v2.onnx": "torchvision/mobilenet_v2_ts13",
    "vision/mobilenet_v3_small.onnx": "torchvision/mobilenet_v3_small_ts12",
    "vision/efficientnet_lite0.onnx": "timm/tf_efficientnet_lite0_ts13_dyn",
    "vision/resnet18_functions.onnx": "torchvision/resnet18_ts15_functions",
    "vision/squeezenet.onnx": "torchvision/squeezenet1_0_dynamo22_dyn",
    "segmentation/lraspp.onnx": "torchvision/lraspp_mnv3_ts13_dyn",
    "segmentation/unet.onnx": "custom/unet_nearest_instnorm_ts11",
    "text/bert.onnx": "transformers/bert_ts12_dyn",
    "text/distilbert.onnx": "transformers/distilbert_cls_ts17",
    "text/llama.onnx": "transformers/llama_past_dynamo23",
    "speech/bilstm.onnx": "custom/bilstm_ts13_dyn",
    "speech/whisper_encoder.onnx": "transformers/whisper_tiny_encoder_ts14",
}
LARGEST_KEPT = 8  # elements of a floating-point tensor


def without_notes(body: onnx.GraphProto | onnx.FunctionProto) -> Iterator[onnx.TensorProto]:
    """Yield the tensors of a graph or function, dropping the exporter's stack traces on the way."""
    body.ClearField("metadata_props")
    yield from getattr(body, "initializer", ())
    for node in body.node:
        node.ClearField("doc_string")
        node.ClearField("metadata_props")
        yield from (attribute.t for attribute in node.attribute if attribute.HasField("t"))


def make_external(tensor: onnx.TensorProto, location: str, offset: int) -> int:
    """Return the bytes that the tensor would take in the side file."""
    length = math.prod(tensor.dims) * onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
    for field in ("doc_string", "raw_data", "float_data", "external_data"):
        tensor.ClearField(field)
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in (("location", location), ("offset", offset), ("length", length)):
        tensor.external_data.add(key=key, value=str(value))
    return int(length)


def main() -> None:
    for name, source in MODELS.items():
        model = onnx.load_from_string(lzma.decompress((TESTS / f"parity/zoo/graphs/{source}.onnx.xz").read_bytes()))
        path, offset = TESTS / "zoo" / name, 0
        for body in (model.graph, *model.functions):
            for tensor in without_notes(body):
                is_weight = tensor.data_type == onnx.TensorProto.FLOAT and math.prod(tensor.dims) > LARGEST_KEPT
                if is_weight or tensor.doc_string.startswith("omitted:"):
                    offset += make_external(tensor, f"{path.name}.data", offset)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main()
