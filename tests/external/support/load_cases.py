"""Small models on both sides of each of the releases' own faults, and of the rules that no mutation is likely to meet."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper, parser

MICROSOFT = ',"com.microsoft":1'


def model(opset: int, text: str, imports: str = "", **tensors: Any) -> onnx.ModelProto:
    made = parser.parse_model(f'<ir_version:8,opset_import:["":{opset}{imports}]> {text}')
    made.graph.initializer.extend(numpy_helper.from_array(np.asarray(data), name) for name, data in tensors.items())
    return made


def floats(*shape: int) -> Any:
    return np.ones(shape, np.float32)


def norm(at: int, source: str, result: str, is_layer: bool) -> str:
    centre = f"u{at}=ReduceMean<axes=[-1]>({source}) c{at}=Sub({source},u{at})" if is_layer else ""
    source = f"c{at}" if is_layer else source
    scaled, bias = (f"n{at}", f"{result}=Add(n{at},b{at})") if is_layer else (result, "")
    return (
        f"{centre} p{at}=Pow({source},two{at}) m{at}=ReduceMean<axes=[-1]>(p{at}) e{at}=Add(m{at},eps) "
        f"s{at}=Sqrt(e{at}) d{at}=Div({source},s{at}) {scaled}=Mul(d{at},g{at}) {bias} "
    )


def norms(opset: int, ports: str, body: str, kind: Any, **changed: Any) -> onnx.ModelProto:
    vectors = {name: [number] * 8 for number, name in enumerate(("g0", "g1", "b0", "b1"), 2)}
    tensors = {"two0": 2, "two1": 2, "eps": 1e-3, **vectors, **changed}
    return model(opset, f"g{ports}{{{body}}}", **{name: np.asarray(data, kind) for name, data in tensors.items()})


def norm_cases() -> dict[str, onnx.ModelProto]:
    def halves(opset: int, is_layer: bool, **changed: Any) -> onnx.ModelProto:
        body = norm(0, "x", "a", is_layer) + norm(1, "a", "y", is_layer)
        return norms(opset, "(float16[1,4,8] x)=>(float16[1,4,8] y)", body, np.float16, **changed)

    def cast(opset: int, source: str, tail: str = "y=Relu(z)") -> onnx.ModelProto:
        body = f"k=Cast<to=1>(x) {norm(0, 'k', 'z', True)} {tail}"
        return norms(opset, f"({source}[1,4,8] x)=>(float[1,4,8] y)", body, np.float32)

    return {
        **{f"rms_norms_{opset}": halves(opset, False) for opset in (13, 17)},
        **{f"layer_norms_{opset}": halves(opset, True) for opset in (13, 14, 17)},
        "norms_of_other_exponents": halves(17, False, two1=4),
        "norm_beside_square": norms(
            17, "(float16[1,4,8] x)=>(float16[1,4,8] y)", norm(0, "x", "a", False) + "y=Pow(a,two1)", np.float16
        ),
        "norms_of_one_scale": halves(17, False, g1=[2] * 8),
        **{f"cast_{kind}_{opset}": cast(opset, kind) for kind in ("float16", "double", "uint8") for opset in (13, 17)},
        "cast_double_21": cast(21, "double"),
        "cast_with_another_reader": cast(17, "float16", "y=Add(z,k)"),
    }


def fusion_cases() -> dict[str, onnx.ModelProto]:
    def batch_norm(shape: str, between: str, channels: int = 4) -> onnx.ModelProto:
        text = f"g(float[{shape}] x)=>(y){{a=MatMul(x,w) {between} y=BatchNormalization({between[:1] or 'a'},s,s,s,s)}}"
        return model(17, text, w=floats(4, 4), s=floats(channels))

    def pool(opset: int, kind: str, pads: str, size: int = 2) -> onnx.ModelProto:
        text = f"g(float[1,1,4,4] x)=>(y){{a=Pad(x,p) y={kind}<kernel_shape=[2,2]{pads}>(a)}}"
        return model(opset, text, p=[0, 0, size, size] * 2)

    def transposed(axis: int, scale: Any) -> onnx.ModelProto:
        text = f"g(float[2,4,3] x)=>(y){{a=DequantizeLinear<axis={axis}>(w,s) t=Transpose<perm=[0,2,1]>(a) y=Add(t,x)}}"
        return model(14, text, w=np.ones((2, 3, 4), np.uint8), s=scale)

    pools = [
        (o, kind, pads) for o in (13, 21) for kind in ("MaxPool", "AveragePool") for pads in ("", ",pads=[0,0,0,0]")
    ]
    return {
        "batch_norm_rank_2": batch_norm("2,4", ""),
        "batch_norm_rank_3": batch_norm("2,4,4", ""),
        "batch_norm_of_rows": batch_norm("2,3,4", "", 3),
        "batch_norm_transposed": batch_norm("2,3,4", "t=Transpose<perm=[0,2,1]>(a)"),
        **{f"pad_{kind}_{opset}{'_pads' * bool(pads)}": pool(opset, kind, pads) for opset, kind, pads in pools},
        "pad_within_kernel": pool(13, "MaxPool", "", 1),
        "negative_axis": transposed(-1, floats(4)),
        "positive_axis": transposed(2, floats(4)),
        "negative_axis_one_scale": transposed(-1, np.float32(1)),
        "fold_gather": model(13, "g(float[3] x)=>(y){a=Gather(w,i) y=Add(a,x)}", w=floats(2), i=[0, 1, 2]),
        "fold_reshape": model(13, "g(float[1,1] x)=>(y){s=Shape(x) a=Reshape(w,s) y=Add(a,x)}", w=floats(3)),
    }


def quantized_cases() -> dict[str, onnx.ModelProto]:
    def quantized(opset: int, nodes: str, zero: Any = np.int8, **tensors: Any) -> onnx.ModelProto:
        text = f"g(float[1,2,4,4] x,bool[4] c)=>(y){{{nodes}}}"
        return model(opset, text, s=np.float32(0.5), z=zero(0), **tensors)

    def moved(opset: int, zero: Any = np.int8, tail: str = "y=Sin(r)") -> onnx.ModelProto:
        return quantized(opset, f"{pair} r=Reshape(d,to) {tail}", zero, to=[2, 16])

    def multiplied(opset: int, zero: Any) -> onnx.ModelProto:
        nodes = f"{pair} e=DequantizeLinear(w,s,z) m=MatMul(d,e) r=QuantizeLinear(m,s,z) y=DequantizeLinear(r,s,z)"
        return quantized(opset, nodes, zero, w=np.ones((4, 4), zero))

    def biased(opset: int) -> onnx.ModelProto:
        nodes = f"{pair} e=DequantizeLinear(w,s) m=Conv(d,e,b) r=QuantizeLinear(m,s,z) y=DequantizeLinear(r,s,z)"
        return quantized(opset, nodes, w=np.ones((2, 2, 1, 1), np.int8), b=floats(2))

    def chosen(zero: str) -> onnx.ModelProto:
        nodes = f"q=QuantizeLinear(x,s{zero}) d=DequantizeLinear(q,s{zero}) m=Where(c,d,k) y=QuantizeLinear(m,s,z)"
        return quantized(13, nodes, np.uint8, k=np.float32(-3))

    def transposed(zero: str) -> onnx.ModelProto:
        nodes = f"t=Transpose<perm=[0,2,3,1]>(x) d=DequantizeLinear<axis=0>(w,each{zero}) a=Add(t,d)"
        weights = {"w": np.ones(2, np.int8), "each": floats(2), "zeros": np.zeros(2, np.int8)}
        return quantized(13, f"{nodes} y=Transpose<perm=[0,3,1,2]>(a)", **weights)

    pair = "q=QuantizeLinear(x,s,z) d=DequantizeLinear(q,s,z)"
    kinds = (np.int8, np.uint8)
    return {
        **{f"moved_{kind.__name__}_{opset}": moved(opset, kind) for kind in kinds for opset in (20, 21)},
        "moved_to_fork": moved(21, tail="a=Sin(r) y=Add(a,r)"),
        "named_int8": quantized(21, "q=QuantizeLinear<output_dtype=3>(x,s,z) y=DequantizeLinear(q,s,z)"),
        **{f"matmul_{kind.__name__}_{opset}": multiplied(opset, kind) for kind in kinds for opset in (20, 21)},
        **{f"float_bias_{opset}": biased(opset) for opset in (10, 11)},
        "where_with_zero_point": chosen(",z"),
        "where_without_zero_point": chosen(""),
        "transposed_with_zero_point": transposed(",zeros"),
        "transposed_without_zero_point": transposed(""),
    }


def weight_cases() -> dict[str, onnx.ModelProto]:
    def repeated(count: int, short: int) -> onnx.ModelProto:
        made = model(13, f"g(float[{count}] x)=>(y){{y=Add(w,x)}}", w=floats(count))
        made.graph.initializer.append(made.graph.initializer[0])
        made.graph.initializer[short].raw_data = bytes(8)
        return made

    def in_branch(count: int, condition: str) -> onnx.ModelProto:
        branches = "then_branch=t()=>(r){r=Add(x,w)},else_branch=e()=>(r){r=Neg(x)}"
        made = model(17, f"g(float[{count}] x,bool c)=>(y){{y=If({condition})<{branches}>}}", yes=True, no=False)
        made.graph.node[0].attribute[0].g.initializer.append(numpy_helper.from_array(floats(count), "w"))
        return made

    def defaulted(nodes: str) -> onnx.ModelProto:
        return model(17, f"g(float16[4] x,float16[4] w)=>(y){{{nodes}}}", w=np.ones(4, np.float16))

    return {
        **{f"repeated_{count}_short_{short}": repeated(count, short) for count in (31, 32) for short in (0, 1)},
        **{f"branch_{count}_{taken}": in_branch(count, taken) for count in (31, 32) for taken in ("yes", "no", "c")},
        "float16_default": defaulted("a=Sin(w) y=Concat<axis=0>(a,x)"),
        "float16_default_read_twice": defaulted("a=Sin(w) b=Cos(w) y=Concat<axis=0>(a,b)"),
        "float16_default_with_kernel": defaulted("y=Concat<axis=0>(w,x)"),
    }


def rule_cases(folder_name: str) -> dict[str, onnx.ModelProto]:
    def calling(domain: str, imports: str, opset: int = 17) -> onnx.ModelProto:
        function = f'<domain:"{domain}",opset_import:["":{opset}]> F(a)=>(b){{b=Relu(a)}}'
        return model(17, f"g(float[3] x)=>(float[3] y){{y={domain}{'.' * bool(domain)}F(x)}} {function}", imports)

    def hiding(before: str, condition: str) -> onnx.ModelProto:
        branch = "()=>(float[3] r){a=Neg(x) r=Abs(a)}"
        choice = f"y=If({condition})<then_branch=t{branch},else_branch=e{branch}>"
        return model(17, f"g(float[3] x,bool c)=>(float[3] y){{{before} {choice}}}")

    def stored_in(location: str) -> onnx.ModelProto:
        made = model(13, "g(float[3] x)=>(y){y=Add(w,x)}", w=floats(3))
        made.graph.initializer[0].ClearField("raw_data")
        made.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
        made.graph.initializer[0].external_data.add(key="location", value=location)
        return made

    def overloaded(called: str) -> onnx.ModelProto:
        """The first overload has a node that does not take its input."""
        header = '<domain:"own",overload:"{}",opset_import:["":17]> F(a)=>(b){{b={}(a)}} '
        functions = header.format("one", "Sin") + header.format("two", "Neg")
        return model(17, f"g(int32[3] x)=>(int32[3] y){{y=own.F:{called}(x)}} {functions}", ',"own":1')

    attention = "g(float[1,3,4] x,float[12] b)=>(y){y=com.microsoft.Attention<num_heads=3>(x,w,b)}"
    return {
        "function": calling("own", ',"own":1'),
        "function_not_imported": calling("own", ""),
        "function_in_default_domain": calling("", ""),
        "function_of_new_opset": calling("own", ',"own":1', 22),
        **{f"overload_{called}": overloaded(called) for called in ("one", "two", "three")},
        "branch_reuses_name": hiding("a=Not(c)", "a"),
        "branches_share_name": hiding("", "c"),
        "constant_twice": model(13, "g(float[4] x)=>(y){" + "c=Constant<value=float{2}>() " * 2 + "y=Mul(x,c)}"),
        "side_file_beside": stored_in("./beside.bin"),
        "side_file_above": stored_in("../above.bin"),
        "side_file_up_and_back": stored_in(f"../{folder_name}/beside.bin"),
        "attribute_twice": model(13, "g(float[3] x)=>(y){y=Elu<alpha=1.0,alpha=2.0>(x)}"),
        "constant_of_two_outputs": model(13, "g(float[3] x)=>(y){c,d=Constant<value=float{2}>() y=Mul(x,c)}"),
        "inverse_real_dft": model(17, "g(float[1,6,2] x)=>(y){y=DFT<inverse=1,onesided=1>(x)}"),
        "attention_heads": model(13, attention, MICROSOFT, w=floats(4, 12)),
        "identity_of_complex": model(17, "g(complex64[2] x)=>(y){y=Identity(x)}"),
        "removed_node_without_kernel": model(13, "g(bfloat16[2] x)=>(y){a=Identity(x) b=Dropout(a) y=Identity(b)}"),
    }


def write(folder: Path) -> None:
    """One side file goes into the folder above."""
    for path in (folder / "beside.bin", folder.parent / "above.bin"):
        path.write_bytes(bytes(12))
    cases = norm_cases() | fusion_cases() | quantized_cases() | weight_cases() | rule_cases(folder.name)
    for name, made in cases.items():
        (folder / f"{name}.onnx").write_bytes(made.SerializeToString())
