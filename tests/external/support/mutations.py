"""Odd and broken models, made from sound ones by a few seeded changes. Many of them still load."""

from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np
import onnx
from onnx import AttributeProto, ModelProto, TensorProto, helper, numpy_helper
from onnxruntime.capi._pybind_state import get_all_operator_schema

Mutation = Callable[[ModelProto, Random], None]
MUTATIONS: list[Mutation] = []
# Float, the usual integers, bool and float16 come twice as often as the others.
ELEMENT_TYPES = [*range(1, 18), 21, 22, 1, 2, 3, 6, 7, 9, 10]
CONTRIB = sorted((s for s in get_all_operator_schema() if s.domain == "com.microsoft"), key=lambda s: s.name)
STANDARD = sorted({schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain})


def mutation(weight: int) -> Callable[[Mutation], Mutation]:
    def register(change: Mutation) -> Mutation:
        MUTATIONS.extend([change] * weight)
        return change

    return register


def graphs(graph: onnx.GraphProto) -> list[onnx.GraphProto]:
    nested = (attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g"))
    return [graph, *(inner for subgraph in nested for inner in graphs(subgraph))]


def any_node(model: ModelProto, random: Random) -> onnx.NodeProto:
    return random.choice([node for graph in graphs(model.graph) for node in graph.node])


def any_port(model: ModelProto, random: Random) -> onnx.ValueInfoProto:
    graph = random.choice(graphs(model.graph))
    return random.choice([*graph.input, *graph.input, *graph.output, *graph.value_info])


def forget_outputs(model: ModelProto) -> None:
    for output in model.graph.output:
        output.ClearField("type")


@mutation(4)
def other_opset(model: ModelProto, random: Random) -> None:
    imported = random.choice(model.opset_import)
    imported.version = random.randint(1, 6 if imported.domain else 27)


@mutation(1)
def other_header(model: ModelProto, random: Random) -> None:
    domain = random.choice(["", "ai.onnx", "ai.onnx.ml", "com.microsoft", "ai.onnx.training", "own"])
    if random.random() < 0.5:
        model.ir_version = random.randint(3, 15)
    elif random.random() < 0.3:
        model.opset_import[0].domain = domain
    else:
        model.opset_import.add(domain=domain, version=random.choice([1, 2, 5, 13, 24, 40]))


@mutation(2)
def other_type(model: ModelProto, random: Random) -> None:
    any_port(model, random).type.tensor_type.elem_type = random.choice(ELEMENT_TYPES)


@mutation(4)
def other_type_throughout(model: ModelProto, random: Random) -> None:
    old, new = any_port(model, random).type.tensor_type.elem_type, random.choice(ELEMENT_TYPES)
    for port in (*model.graph.input, *model.graph.output, *model.graph.value_info):
        if port.type.tensor_type.elem_type == old:
            port.type.tensor_type.elem_type = new


@mutation(8)
def other_shape(model: ModelProto, random: Random) -> None:
    tensor = any_port(model, random).type.tensor_type
    sizes, choice = tensor.shape.dim, random.randrange(6)
    if choice == 0:
        tensor.ClearField("shape")
    elif choice == 1 or not sizes:
        sizes.add(dim_value=random.randint(1, 4))
    elif choice == 2:
        del sizes[random.randrange(len(sizes)) :]
    elif choice == 3:
        random.choice(sizes).dim_param = "n"
    else:
        random.choice(sizes).dim_value = random.randint(0, 7)


@mutation(3)
def other_shape_beside_none(model: ModelProto, random: Random) -> None:
    """An operator's inference may give up on an input without a shape, before it meets the misfit of another."""
    other_shape(model, random)
    random.choice(model.graph.input).type.tensor_type.ClearField("shape")


@mutation(6)
def other_attribute_value(model: ModelProto, random: Random) -> None:
    attribute = random.choice(any_node(model, random).attribute)
    if attribute.type == AttributeProto.INT:
        attribute.i = random.randint(-5, 11)
    elif attribute.type == AttributeProto.STRING:
        attribute.s = random.choice([b"", b"other", b"VALID", b"linear", attribute.s[1:], attribute.s.upper()])
    elif random.random() < 0.6:
        attribute.ints[random.randrange(len(attribute.ints))] = random.randint(-4, 6)
    else:
        attribute.ints[:] = random.choice([attribute.ints[1:], [*attribute.ints, attribute.ints[0]]])


@mutation(4)
def other_attributes(model: ModelProto, random: Random) -> None:
    node, choice = any_node(model, random), random.randrange(4)
    value = random.choice([0, 1, -1, 3, 0.5, "a", [1], [0, 1], [0.5]])
    if choice == 0:
        del node.attribute[random.randrange(len(node.attribute))]
    elif choice == 1:
        attribute = random.choice(node.attribute)
        attribute.CopyFrom(helper.make_attribute(attribute.name, value))
    else:
        own = sorted(onnx.defs.get_schema(node.op_type, node.domain).attributes) if choice == 2 else []
        node.attribute.append(helper.make_attribute(random.choice(own or ["axis", "axes", "__own", "alpha"]), value))


@mutation(3)
def other_arguments(model: ModelProto, random: Random) -> None:
    node, choice = any_node(model, random), random.randrange(6)
    if choice == 0:
        del node.input[-1:]
    elif choice == 1:
        node.input.append(random.choice(["", *node.input]))
    elif choice == 2:
        node.input[random.randrange(len(node.input))] = random.choice(["", *node.input])
    elif choice == 3:
        node.input[:] = random.sample(list(node.input), len(node.input))
    else:
        node.output.append(random.choice(["", "extra"]))


@mutation(2)
def other_operator(model: ModelProto, random: Random) -> None:
    node = any_node(model, random)
    if random.random() < 0.3:
        node.domain = random.choice(["ai.onnx", "com.microsoft", "ai.onnx.ml", "own"])
    else:
        node.op_type = random.choice(STANDARD)


@mutation(2)
def other_names(model: ModelProto, random: Random) -> None:
    graph, choice = random.choice(graphs(model.graph)), random.randrange(6)
    if choice == 0:
        any_node(model, random).name = any_node(model, random).name = "twice"
    elif choice == 1:
        graph.name = ""
    elif choice == 2:
        graph.node.reverse()
    elif choice == 3:
        graph.node.append(
            helper.make_node("Identity", [model.graph.input[0].name], [any_node(model, random).output[0]])
        )
    else:
        listed = random.choice([items for items in (graph.input, graph.output, graph.initializer) if items])
        listed.append(random.choice(listed))


@mutation(6)
def constant_inputs(model: ModelProto, random: Random) -> None:
    for port in list(model.graph.input)[random.randrange(2) :]:
        tensor = port.type.tensor_type
        shape = [size.dim_value for size in tensor.shape.dim]
        if np.prod(shape) < 4096 and tensor.elem_type in range(1, 14) and tensor.elem_type != TensorProto.STRING:
            numbers = np.array([random.choice([-1, 0, 1, 1, 2, 3]) for _ in range(int(np.prod(shape)))]).reshape(shape)
            constant = numbers.astype(helper.tensor_dtype_to_np_dtype(tensor.elem_type))
            model.graph.initializer.append(numpy_helper.from_array(constant, port.name))
            if random.random() < 0.9:
                model.graph.input.remove(port)


@mutation(2)
def other_weights(model: ModelProto, random: Random) -> None:
    constant_inputs(model, random)
    tensor = random.choice(model.graph.initializer)
    if random.random() < 0.4:
        tensor.raw_data = random.choice([tensor.raw_data[:-8], tensor.raw_data + bytes(8)])
        return
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=random.choice(["ones.bin"] * 6 + ["absent.bin", "./ones.bin"]))
    tensor.external_data.add(key="offset", value=random.choice(["0"] * 6 + ["65528"]))
    tensor.external_data.add(key="length", value=str(random.choice([len(tensor.raw_data)] * 6 + [0, 8])))
    tensor.ClearField("raw_data")


@mutation(3)
def into_branches(model: ModelProto, random: Random) -> None:
    graph = model.graph
    branch = helper.make_graph(graph.node, "branch", [], graph.output, graph.initializer, value_info=graph.value_info)
    for output in graph.output:
        output.name += "_chosen"
    chooser = helper.make_node("If", ["choice"], [o.name for o in graph.output], then_branch=branch, else_branch=branch)
    del graph.node[:], graph.initializer[:], graph.value_info[:]
    graph.node.append(chooser)
    if random.random() < 0.5:
        graph.input.append(helper.make_tensor_value_info("choice", TensorProto.BOOL, []))
    else:
        graph.initializer.append(numpy_helper.from_array(np.array(True), "choice"))


@mutation(2)
def into_function(model: ModelProto, random: Random) -> None:
    graph, name, domain = model.graph, f"Own{len(model.functions)}", random.choice(["own"] * 6 + ["", "com.microsoft"])
    inputs = list(dict.fromkeys(value.name for value in (*graph.input, *graph.initializer)))
    outputs = [output.name for output in graph.output]
    model.functions.append(helper.make_function(domain, name, inputs, outputs, graph.node, model.opset_import))
    del graph.node[:], graph.value_info[:]
    graph.node.append(helper.make_node(name, inputs, outputs, domain=domain))
    model.opset_import.add(domain="own", version=1)


def contrib_model(random: Random) -> ModelProto:
    """One `com.microsoft` node with the types and attributes that its schema allows, and little regard for shapes."""
    schema = random.choice(CONTRIB)
    chosen: dict[str, int] = {}

    def port(name: str, formal: onnx.defs.OpSchema.FormalParameter) -> onnx.ValueInfoProto:
        allowed = sorted(text[7:-1].upper() for text in formal.types if text.startswith("tensor(")) or ["FLOAT"]
        name_of_type = "FLOAT" if "FLOAT" in allowed and random.random() < 0.7 else random.choice(allowed)
        elem = chosen.setdefault(getattr(formal, "typeStr", ""), TensorProto.DataType.Value(name_of_type))
        return helper.make_tensor_value_info(name, elem, [4] * random.randint(1, 4) if random.random() < 0.3 else None)

    def ports(prefix: str, formals: list[onnx.defs.OpSchema.FormalParameter], least: int) -> list[onnx.ValueInfoProto]:
        count = random.randint(min(max(least, 1), len(formals)), len(formals))
        return [port(f"{prefix}{index}", formal) for index, formal in enumerate(formals[:count])]

    inputs, outputs = ports("x", schema.inputs, schema.min_input), ports("y", schema.outputs, schema.min_output)
    values = {"INT": random.choice([1, 2, 4]), "FLOAT": 0.5, "STRING": "a", "INTS": [1, 1], "STRINGS": ["a"]}
    wanted = {name: each.type.name for name, each in sorted(schema.attributes.items()) if each.required}
    node = helper.make_node(schema.name, [x.name for x in inputs], [y.name for y in outputs], domain=schema.domain)
    node.attribute.extend(helper.make_attribute(name, values.get(kind, 1)) for name, kind in wanted.items())
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(schema.domain, 1)]
    return helper.make_model(helper.make_graph([node], "contrib", inputs, outputs), opset_imports=opsets)


def made_old(model: ModelProto, random: Random) -> None:
    """Stamps the model so that most releases get past its header."""
    model.ir_version = min(model.ir_version, 9)
    for imported in model.opset_import:
        if not imported.domain and imported.version > 20 and random.random() < 0.8:
            imported.version = random.choice([18, 19, 20])


def write(folder: Path, sources: list[Path], count: int, seed: int) -> None:
    """Each operator's models are drawn about equally often. A model is named after its source and its changes."""
    families: dict[str, list[Path]] = {}
    for source in sources:
        families.setdefault(source.stem.removeprefix("test_").split("_")[0], []).append(source)
    (folder / "ones.bin").write_bytes(np.ones(8192, np.int64).tobytes())
    for index in range(count):
        random = Random(f"{seed} {index}")
        source = random.choice(random.choice(list(families.values())))
        is_contrib = random.random() < 0.1
        model = contrib_model(random) if is_contrib else onnx.load(source, load_external_data=False)
        names = [model.graph.node[0].op_type if is_contrib else source.stem]
        made_old(model, random)
        if random.random() < 0.3:
            forget_outputs(model)
        for change in random.choices(MUTATIONS, k=random.choice([0, 0, 1] if is_contrib else [1, 1, 2, 2, 3])):
            try:
                change(model, random)
                names.append(change.__name__)
            except (IndexError, ValueError, onnx.defs.SchemaError):
                pass  # The model has nothing of the kind that this change picks from.
        (folder / f"{index}-{'-'.join(names)}.onnx").write_bytes(model.SerializeToString())
