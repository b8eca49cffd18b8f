"""One tiny input per known kind of fault, each with its right result.

Each case gets a folder. cases.json lists, per case, the fault, the right result, the jobs it exercises,
the file to open and (for extraction) where to cut. Provider results are for `--rules provider`, follow the
ONNX Runtime 1.24 sources, and hold for NNAPI and both CoreML formats unless they name one.
"""

import gzip
import io
import json
import tarfile
from pathlib import Path

import numpy as np
from onnx import TensorProto as T
from onnx import helper as h
from onnx import numpy_helper

CASES = []
N = h.make_node


def case(*jobs, cut=None, model="model.onnx"):
    def register(fn):
        CASES.append((fn, jobs, cut, model))
        return fn

    return register


def val(name, shape, kind=T.FLOAT):
    return h.make_tensor_value_info(name, kind, shape)


def const(name, data, dtype=np.float32):
    return numpy_helper.from_array(np.asarray(data, dtype), name)


def ints(name, data):
    return const(name, data, np.int64)


def weights(name, *shape):
    return const(name, np.linspace(-1, 1, int(np.prod(shape))).reshape(shape))


def build(nodes, ins, outs, inits=(), opsets=(("", 17),), functions=(), **graph_args):
    graph = h.make_graph(nodes, "case", ins, outs, list(inits), **graph_args)
    imports = [h.make_opsetid(*o) for o in opsets]
    return h.make_model(graph, ir_version=10, opset_imports=imports, functions=list(functions))


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.SerializeToString())


def between(middle, shape_in, shape_out, inits=(), **kw):
    """x -> Tanh -> a -> middle -> b -> Sigmoid -> y"""
    nodes = [N("Tanh", ["x"], ["a"]), *middle, N("Sigmoid", ["b"], ["y"])]
    return build(nodes, [val("x", shape_in)], [val("y", shape_out)], inits, **kw)


def plain(shape=(1, 4)):
    return between([N("Relu", ["a"], ["b"])], shape, shape)


def conv_relu(opset):
    nodes = [N("Conv", ["x", "w"], ["c"], pads=[1] * 4), N("Relu", ["c"], ["y"])]
    shape = [1, 16, 8, 8]
    return build(nodes, [val("x", shape)], [val("y", shape)], [weights("w", 16, 16, 3, 3)], [("", opset)])


def with_function():
    body = [N("Abs", ["p"], ["q"]), N("Sqrt", ["q"], ["r"])]
    fn = h.make_function("zoo.local", "RootAbs", ["p"], ["r"], body, [h.make_opsetid("", 17)])
    call = N("RootAbs", ["a"], ["b"], domain="zoo.local")
    return between([call], [1, 4], [1, 4], opsets=[("", 17), ("zoo.local", 1)], functions=[fn])


def with_foreign_op(op, domain):
    return between([N(op, ["a"], ["b"], domain=domain)], [1, 4], [1, 4], opsets=[("", 17), (domain, 1)])


def with_side_file():
    model = between([N("MatMul", ["a", "w"], ["b"])], [1, 32], [1, 32], [weights("w", 32, 32)])
    tensor = model.graph.initializer[0]
    blob = tensor.raw_data
    tensor.ClearField("raw_data")
    tensor.data_location = T.EXTERNAL
    for key, value in (("location", "weights.bin"), ("offset", "0"), ("length", str(len(blob)))):
        tensor.external_data.add(key=key, value=value)
    return model, blob


def with_branches():
    yes = h.make_graph([N("Add", ["a", "k"], ["t0"]), N("Relu", ["t0"], ["t1"])], "yes", [], [val("t1", [1, 4])])
    no = h.make_graph([N("Neg", ["a"], ["e0"])], "no", [], [val("e0", [1, 4])])
    model = between([N("If", ["flag"], ["b"], then_branch=yes, else_branch=no)], [1, 4], [1, 4], [weights("k", 1, 4)])
    model.graph.input.append(val("flag", [], T.BOOL))
    return model


# ---------------------------------------------------------------- reduced build config
@case("config")
def cfg_fused_conv(d):
    """Fault: kernels created at load time are left out. Right: also FusedConv and, on x86, nchwc Conv/ReorderInput/ReorderOutput."""
    return conv_relu(17)


@case("config")
def cfg_fusion_opset22(d):
    """Fault: whether a fusion fires depends on opset and runtime release. Right: FusedConv is listed; 1.32 fuses Conv-22, though 1.24 stops at Conv-11."""
    return conv_relu(22)


@case("config")
def cfg_function_op(d):
    """Fault: a standard op with no CPU kernel runs as its function body. Right: HardSigmoid and Mul are listed."""
    return build([N("HardSwish", ["x"], ["y"])], [val("x", [1, 4])], [val("y", [1, 4])])


@case("config", "extract", cut=(["a"], ["b"]))
def cfg_local_function(d):
    """Fault: bodies of model-local functions are not walked. Right: Abs and Sqrt are listed; the extract keeps the function."""
    return with_function()


@case("config")
def cfg_no_kernel_for_type(d):
    """Fault: a valid op/type pair has no kernel even in a full build. Right: warn that int16 Relu has no CPU kernel."""
    return build([N("Relu", ["x"], ["y"])], [val("x", [4], T.INT16)], [val("y", [4], T.INT16)])


@case("config", "usability")
def cfg_duplicate_opset(d):
    """Fault: the default domain is imported twice under both spellings. Right: warn, and list opset 11: the runtime binds the last import."""
    return between([N("Softmax", ["a"], ["b"])], [1, 2, 3], [1, 2, 3], opsets=[("", 17), ("ai.onnx", 11)])


@case("parse", model="ops.config")
def cfg_merge_types(d):
    """Fault: a later type list replaces an earlier one for the same op. Right: ReduceProd keeps float and int64_t."""
    line = 'ai.onnx;13;ReduceProd{"inputs": {"0": ["%s"]}}\n'
    put(d / "ops.config", (line % "int64_t" + line % "float").encode())


@case("parse", model="ops.config")
def cfg_byte_order_mark(d):
    """Fault: a UTF-8 byte order mark joins the first domain name. Right: domain ai.onnx, opset 14, Add."""
    put(d / "ops.config", "ai.onnx;14;Add\r\n".encode("utf-8-sig"))


@case("parse", model="ops.config")
def cfg_utf16(d):
    """Fault: a config saved as UTF-16 is unreadable. Right: domain ai.onnx, opset 14, Add."""
    put(d / "ops.config", "ai.onnx;14;Add\r\n".encode("utf-16"))


@case("parse", model="ops.config")
def cfg_shared_opset_line(d):
    """Fault: opsets named on one line share one op set. Right: opset 13 has Add and Mul, opset 14 only Add."""
    put(d / "ops.config", b"ai.onnx;13,14;Add\nai.onnx;13;Mul\n")


# ---------------------------------------------------------------- EP estimates
@case("usability")
def ep_qdq_batch_matmul(d):
    """Fault: support is judged by op name alone. Right: NNAPI refuses the quantised rank-3 by rank-2 MatMul group, so not YES."""
    q = ["s", "z"]
    nodes = [
        N("DequantizeLinear", ["x", *q], ["xf"]),
        N("DequantizeLinear", ["w", *q], ["wf"]),
        N("MatMul", ["xf", "wf"], ["m"]),
        N("QuantizeLinear", ["m", *q], ["y"]),
    ]
    inits = [const("s", 0.05), const("z", 128, np.uint8), const("w", np.arange(16).reshape(4, 4), np.uint8)]
    return build(nodes, [val("x", [1, 3, 4], T.UINT8)], [val("y", [1, 3, 4], T.UINT8)], inits)


@case("usability")
def ep_wide_conv(d):
    """Fault: the 16384 size limit is unchecked. Right: CoreML refuses the Conv: 2 partitions, 2 of 3 nodes."""
    shape = [1, 1, 1, 16385]
    return between([N("Conv", ["a", "w"], ["b"])], shape, shape, [const("w", [[[[2]]]])])


@case("usability")
def ep_wide_elementwise(d):
    """Fault (guard): applying the 16384 limit to every op is out of date. Right: CoreML takes 3 of 3 nodes."""
    return plain([1, 16385])


@case("usability")
def ep_rank6(d):
    """Fault: only input ranks are checked, and not for NNAPI. Right: CoreML takes only the Tanh (1 of 3); NNAPI refuses the rank-6 Sigmoid."""
    shape = [1, 2, 1, 2, 1, 2]
    return between([N("Reshape", ["a", "s"], ["b"])], [1, 8], shape, [ints("s", shape)])


@case("usability")
def ep_dynamic_batch(d):
    """Fault: CoreML is treated as needing fixed shapes. Right: CoreML takes 3 of 3 by default, NNAPI none."""
    return plain(["batch", 4])


@case("usability")
def ep_pad_reflect(d):
    """Fault: attribute conditions are printed, not evaluated. Right: NNAPI and CoreML NeuralNetwork leave the Pad on the CPU: 2 partitions, 2 of 3 nodes."""
    pad = N("Pad", ["a", "p"], ["b"], mode="reflect")
    return between([pad], [1, 1, 4, 4], [1, 1, 6, 6], [ints("p", [0, 0, 1, 1] * 2)])


@case("usability")
def ep_split_opset11(d):
    """Fault: per-op minimum opsets are ignored. Right: CoreML in 1.24 refuses Split below opset 13 (later releases take it)."""
    middle = [N("Split", ["a"], ["l", "r"], axis=1), N("Add", ["l", "r"], ["b"])]
    return between(middle, [1, 4], [1, 2], opsets=[("", 11)])


@case("usability")
def ep_table_typos(d):
    """Fault: misspelt support-table rows hide ops. Right: ReduceSum (NeuralNetwork) and ArgMax (MLProgram) are not called unknown ops."""
    nodes = [N("ReduceSum", ["x", "ax"], ["s"]), N("ArgMax", ["s"], ["y"], axis=2)]
    return build(nodes, [val("x", [1, 2, 4])], [val("y", [1, 1, 1], T.INT64)], [ints("ax", [1])])


@case("usability")
def ep_transpose_default_perm(d):
    """Fault: Transpose is assumed to carry an attribute. Right: NNAPI and both CoreML formats take 3 of 3 nodes."""
    return between([N("Transpose", ["a"], ["b"])], [2, 3], [3, 2])


@case("usability")
def ep_omitted_input(d):
    """Fault: a skipped optional input counts as a dynamic shape. Right: no node is refused for a dynamic shape."""
    resize = N("Resize", ["a", "", "k"], ["b"], mode="linear", coordinate_transformation_mode="asymmetric")
    return between([resize], [1, 1, 4, 4], [1, 1, 8, 8], [const("k", [1, 1, 2, 2])])


@case("usability")
def ep_folds_to_nothing(d):
    """Fault: a graph with no nodes left after folding divides by zero. Right: a report saying there is nothing to place, with the verdict NO."""
    return build([N("Neg", ["k"], ["y"])], [], [val("y", [4])], [weights("k", 4)])


@case("usability", "config", "extract", cut=(["b"], ["y"]))
def ep_custom_op(d):
    """Fault: one unregistered op stops everything. Right: report it as a CPU/custom node and go on; let the user give the type of b to cut there."""
    return with_foreign_op("Mystery", "zoo.custom")


# ---------------------------------------------------------------- extraction
@case("extract", cut=(["v0"], ["v4999"]))
def ex_deep_chain(d):
    """Fault: recursive or quadratic graph walk. Right: 4999 nodes, in linear time."""
    nodes = [N("Neg", [f"v{i}"], [f"v{i + 1}"]) for i in range(5000)]
    return build(nodes, [val("v0", [2])], [val("v5000", [2])])


@case("extract", cut=(["x", "flag"], ["b"]))
def ex_branch_captures(d):
    """Fault: outer values read only inside a branch are dropped. Right: Tanh, If and initializer k are kept."""
    return with_branches()


@case("extract", cut=(["t0"], ["t1"]))
def ex_inside_branch(d):
    """Fault: tensors inside a branch cannot be addressed. Right: an error saying which branch of which node holds the names."""
    return with_branches()


@case("extract", cut=(["a"], ["b"]))
def ex_sparse_initializer(d):
    """Fault: any sparse initializer blocks extraction, even one outside the cut. Right: a model with the single Relu."""
    sparse = h.make_sparse_tensor(const("k", [1.0]), ints("k_at", [2]), [4])
    nodes = [N("Tanh", ["x"], ["a"]), N("Relu", ["a"], ["b"]), N("Add", ["b", "k"], ["y"])]
    return build(nodes, [val("x", [4])], [val("y", [4])], sparse_initializer=[sparse])


@case("extract", cut=(["a"], ["b"]))
def ex_external_weights(d):
    """Fault: external weights are pulled into memory and inlined. Right: they stay external, streamed to a side file."""
    model, blob = with_side_file()
    put(d / "weights.bin", blob)
    return model


@case("extract", cut=(["a"], ["y"]))
def ex_incomplete_cut(d):
    """Fault: a cut that misses a needed input writes a broken file. Right: an error naming x as missing, and no file."""
    return between([N("Add", ["a", "x"], ["b"])], [1, 4], [1, 4])


@case("extract", cut=(["x", "l"], ["y"]))
def ex_one_of_two_outputs(d):
    """Fault: cutting at one output of a node whose other output is still needed defines the name twice. Right: a model that loads, with l as an input."""
    middle = [N("Split", ["a"], ["l", "r"], axis=1), N("Add", ["l", "r"], ["b"])]
    return between(middle, [1, 4], [1, 2])


@case("extract", cut=(["x"], ["parts"]))
def ex_sequence_output(d):
    """Fault: a cut at a value that is no tensor loses its type. Right: a model that loads, whose output is a sequence of float tensors."""
    middle = [N("SplitToSequence", ["a"], ["parts"], axis=1), N("ConcatFromSequence", ["parts"], ["b"], axis=1)]
    return between(middle, [1, 4], [1, 4])


@case("extract", cut=(["x"], ["b"]))
def ex_metadata(d):
    """Fault: model metadata is dropped. Right: the labels property survives."""
    model = plain()
    h.set_model_props(model, {"labels": "cat,dog"})
    return model


# ---------------------------------------------------------------- bulk loading
ALL = ("config", "usability", "extract")
AB = (["a"], ["b"])


@case("config")
def load_lfs_pointer(d):
    """Fault: one Git LFS pointer ends the whole scan. Right: name it as a pointer, still scan good.onnx, exit non-zero."""
    put(d / "good.onnx", plain())
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 4096\n".encode()


@case("config")
def load_empty_file(d):
    """Fault: a zero-byte file parses as a model with no ops. Right: reported as not a model."""
    return b""


@case(*ALL, cut=(["b"], ["y"]))
def load_weights_absent(d):
    """Fault: weights are demanded for jobs that never read them. Right: Tanh, MatMul, Sigmoid are reported, with a note on the absent file."""
    return with_side_file()[0]


@case(*ALL, cut=AB, model="snapshots/r1/model.onnx")
def load_hub_cache(d):
    """Fault: model and weights are symlinks into a blob store. Right: find weights beside the link, and count the model once."""
    model, blob = with_side_file()
    (d / "snapshots/r1").mkdir(parents=True)
    for name, stored, content in (("model.onnx", "aa11", model), ("weights.bin", "bb22", blob)):
        put(d / "blobs" / stored, content)
        (d / "snapshots/r1" / name).symlink_to(f"../../blobs/{stored}")


MAC_SIDECAR = bytes.fromhex("0005160700020000") + bytes(18)


@case("config")
def load_mac_sidecar(d):
    """Fault: a ._name.onnx resource file is taken for a model. Right: skip it and scan model.onnx."""
    put(d / "._model.onnx", MAC_SIDECAR)
    return plain()


@case("config", model="pack.tar.gz")
def load_tarball(d):
    """Fault: archives are passed over in silence. Right: an error saying that no model was found and that one archive was passed over."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, data in (("pack/._net.onnx", MAC_SIDECAR), ("pack/net.onnx", plain().SerializeToString())):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    put(d / "pack.tar.gz", gzip.compress(buffer.getvalue(), mtime=0))


@case(*ALL, cut=AB)
def load_latin1_name(d):
    """Fault: a node name is not valid UTF-8. Right: load it, escape it in reports, keep its bytes when extracting."""
    model = plain()
    model.graph.node[1].name = "caf?_node"
    return model.SerializeToString().replace(b"caf?_node", b"caf\xe9_node")


@case(*ALL, cut=AB)
def load_minus_one_dim(d):
    """Fault: -1 stands for an unknown size. Right: treat it as dynamic; b is [?, 4] and can be cut at."""
    return between([N("Concat", ["a", "a"], ["b"], axis=0)], [-1, 4], [-1, 4])


@case(*ALL, cut=(["x"], ["b"]))
def load_unsorted(d):
    """Fault: nodes are stored out of order, which the runtime accepts. Right: sort, warn, and extract Tanh then Relu."""
    nodes = [N("Sigmoid", ["b"], ["y"]), N("Relu", ["a"], ["b"]), N("Tanh", ["x"], ["a"])]
    return build(nodes, [val("x", [1, 4])], [val("y", [1, 4])])


@case(*ALL, cut=AB)
def load_spelt_domain(d):
    """Fault: nodes and import spell the default domain as ai.onnx. Right: the same results as with the empty domain."""
    model = plain()
    for item in (*model.graph.node, *model.opset_import):
        item.domain = "ai.onnx"
    return model


# ---------------------------------------------------------------- shape inference
@case("usability", "extract", cut=(["b"], ["y"]))
def shape_computed_reshape(d):
    """Fault: values do not flow through Shape/Gather/Concat. Right: b is float [2, 12]."""
    middle = [
        N("Shape", ["a"], ["dims"]),
        N("Gather", ["dims", "first"], ["lead"]),
        N("Concat", ["lead", "rest"], ["target"], axis=0),
        N("Reshape", ["a", "target"], ["b"]),
    ]
    return between(middle, [2, 3, 4], ["rows", "cols"], [ints("first", [0]), ints("rest", [-1])])


@case("usability")
def shape_placeholder_name(d):
    """Fault: an exporter names every unknown size "?". Right: x can be fixed to [2, 5]; b is then [2, 5]."""
    return plain(["?", "?"])


@case("usability", "extract", cut=(["b"], ["y"]))
def shape_contrib_op(d):
    """Fault: inference stops at a com.microsoft op. Right: b is float [1, 4]."""
    return with_foreign_op("Gelu", "com.microsoft")


def write_all(out: Path) -> None:
    index = []
    for fn, jobs, cut, model in CASES:
        folder = out / fn.__name__
        folder.mkdir(parents=True)
        made = fn(folder)
        if made is not None:
            put(folder / model, made)
        fault, right = fn.__doc__.split(" Right: ")
        index.append(
            {
                "name": fn.__name__,
                "fault": fault.split(": ", 1)[1],
                "right": right,
                "jobs": jobs,
                "model": model,
                "cut": cut,
            }
        )
    (out / "cases.json").write_text(json.dumps(index, indent=1) + "\n")
