"""What a case is written with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

RANDOM = np.random.default_rng(0)
Array = np.ndarray[Any, Any]


@dataclass
class Fed:
    """An input of the model. It is declared with a name for each of its `dynamic` axes."""

    array: Array
    dynamic: Sequence[int] = ()


@dataclass
class Case:
    model: onnx.ModelProto
    feeds: dict[str, Array]
    # The operator that the provider refuses, always or unless it meets these conditions; or a provider's id.
    refused: str = ""
    unless: Sequence[str] = ()
    provider: str = ""
    flags: list[str] = field(default_factory=list)
    # Whether the rewrite must be made. `None` where it may decline for some of the generated attributes.
    applies: bool | None = True
    tolerance: float = 1e-5


def weight(*shape: int, dtype: Any = np.float32) -> Array:
    """Numbers of both signs, wide enough to reach the flat parts of an activation."""
    numbers = np.asarray(RANDOM.uniform(-4, 4, shape))
    with np.errstate(invalid="ignore"):
        return numbers.astype(dtype)


def fed(*shape: int, dtype: Any = np.float32, dynamic: Sequence[int] = ()) -> Fed:
    return Fed(weight(*shape, dtype=dtype), dynamic)


def ints(*numbers: int) -> Array:
    return np.array(numbers, np.int64)


def grid(**choices: Sequence[Any]) -> Iterator[dict[str, Any]]:
    """Every combination. A `None` leaves its key out."""
    for values in product(*choices.values()):
        yield {key: value for key, value in zip(choices, values) if value is not None}


def single(
    op: str, inputs: Sequence[Fed | Array | None], opset: int = 17, outputs: str = "y", **attributes: Any
) -> tuple[onnx.ModelProto, dict[str, Array]]:
    """A model of one node, whose outputs have no types yet. An output named `_` is omitted."""
    domain, _, name = op.rpartition(":")
    names = ["" if given is None else f"in{index}" for index, given in enumerate(inputs)]
    results = [result.strip("_") for result in outputs.split()]
    node = helper.make_node(name, names, results, "node", domain=domain, **attributes)
    graph = helper.make_graph([node], "g", [], [onnx.ValueInfoProto(name=result) for result in results if result])
    feeds = {}
    for name, given in zip(names, inputs):
        if isinstance(given, Fed):
            shape = [f"d{axis}" if axis in given.dynamic else size for axis, size in enumerate(given.array.shape)]
            elem = helper.np_dtype_to_tensor_dtype(given.array.dtype)
            graph.input.append(helper.make_tensor_value_info(name, elem, shape))
            feeds[name] = given.array
        elif given is not None:
            graph.initializer.append(numpy_helper.from_array(given, name))
    imports = [helper.make_opsetid("", opset), *([helper.make_opsetid(domain, 1)] if domain else [])]
    return helper.make_model(graph, opset_imports=imports, ir_version=8 if opset < 21 else 11), feeds


def refused(
    op: str,
    inputs: Sequence[Fed | Array | None],
    opset: int = 17,
    outputs: str = "y",
    unless: Sequence[str] = (),
    applies: bool | None = True,
    **attributes: Any,
) -> Case:
    """One node, for a provider that takes everything else."""
    model, feeds = single(op, inputs, opset, outputs, **attributes)
    is_half = any(array.dtype == np.float16 for array in feeds.values())
    return Case(model, feeds, op, unless, applies=applies, tolerance=4e-3 if is_half else 1e-5)


def parsed(text: str, opset: int = 17, ir: int = 8, **constants: Array) -> tuple[onnx.ModelProto, dict[str, Array]]:
    """A model in ONNX's text form. A size that has a name is fed as 3."""
    imports = f'"" : {opset}' + (', "local" : 1' if "local." in text else "")
    model = onnx.parser.parse_model(f"<ir_version: {ir}, opset_import: [{imports}]>\n{text}")
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in constants.items())
    feeds = {}
    for value in model.graph.input:
        if value.name not in constants:
            tensor = value.type.tensor_type
            shape = [dim.dim_value or 3 for dim in tensor.shape.dim]
            feeds[value.name] = weight(*shape, dtype=helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    return model, feeds
