//! What one run of a node does: the kind of its kernel, the elements that it handles, and its multiply-accumulates.
//!
//! Multiply-accumulates are those of matrix products and convolutions. Adding a bias, or any other operation on single
//! elements, is not among them.

use std::num::Saturating;

use super::kernel::Kernel;
use super::shapes::number;
use crate::catalog::Op;
use crate::ir::{Dim, MAX_RANK, Node, ValueId};

pub(super) type Count = Saturating<u64>;

/// A value's shape, and how many elements that makes.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent<'a> {
    pub shape: &'a [Dim],
    pub count: Count,
}

impl Extent<'_> {
    fn size(self, axis: usize) -> Count {
        Saturating(self.shape.get(axis).map_or(0, |&size| number(size)))
    }

    /// The size of an axis, counted from the end: 1 is the last.
    fn size_back(self, axis: usize) -> Count {
        self.size(self.shape.len().wrapping_sub(axis))
    }

    /// The elements for each index of the first axis.
    fn slice(self) -> Count {
        over(self.count, self.size(0))
    }
}

fn over(dividend: Count, divisor: Count) -> Count {
    Saturating(dividend.0.checked_div(divisor.0).unwrap_or(0))
}

pub(super) struct Work {
    pub kernel: Kernel,
    pub elements: Count,
    pub macs: Count,
    /// Whether it reads no more elements than it writes, however large its inputs are.
    pub selects: bool,
}

/// A node with the extents of its values.
pub(super) struct Site<'s, 'a> {
    pub node: &'s Node<'a>,
    pub inputs: &'s [Option<ValueId>],
    /// By [`ValueId::index`].
    pub extents: &'s [Extent<'a>],
    /// The elements of all its inputs, and of all its outputs.
    pub read: Count,
    pub written: Count,
}

impl<'a> Site<'_, 'a> {
    #[rustfmt::skip]
    pub(super) fn work(&self) -> Work {
        use Op::*;
        let each = |kernel, elements| Work { kernel, elements, macs: Saturating(0), selects: false };
        let picks = |kernel| Work { selects: true, ..each(kernel, self.written) };
        let (first, touched) = (self.input(0), self.read + self.written);
        match self.node.op {
            Reshape | Flatten | Squeeze | Unsqueeze | MsExpandDims | Identity | Dropout | Shape | Size | Constant | If
            | Loop | Scan | SequenceMap | SequenceLength | Optional | OptionalGetElement | OptionalHasElement => {
                each(Kernel::View, Saturating(0))
            }
            Concat | Split | Pad | MsPad | Expand | Tile | ConstantOfShape | ConcatFromSequence | SplitToSequence
            | MsQLinearConcat | ScatterND | TensorScatter => each(Kernel::Copy, self.written),
            Gather if self.gathers_elements() => picks(Kernel::Indexed),
            Gather | Slice | DynamicSlice | SequenceAt | MsTorchEmbedding => picks(Kernel::Copy),
            GatherElements | GatherND | MsGatherND | MsGatherBlockQuantized | MlArrayFeatureExtractor => {
                picks(Kernel::Indexed)
            }
            MsEmbedLayerNormalization | MsQEmbedLayerNormalization => picks(Kernel::Normalize),
            Scatter | ScatterElements => each(Kernel::Indexed, self.input(2).count),
            NonZero | Compress | OneHot | Where | Trilu | CumSum | CumProd | ArgMax | ArgMin | Range | Col2Im => {
                each(Kernel::Indexed, first.count.max(self.written))
            }
            Transpose | DepthToSpace | SpaceToDepth | NchwcReorderInput | NchwcReorderOutput => {
                each(Kernel::Transpose, self.written)
            }
            Erf | Exp | Sigmoid | Tanh | Gelu | Swish | Elu | Selu | Celu | Softplus | Mish | PRelu | MsGelu
            | MsBiasGelu | MsFastGelu | MsQuickGelu | MsQLinearSigmoid | MsQLinearLeakyRelu | Softmax | LogSoftmax
            | MsQLinearSoftmax => each(Kernel::Activation, self.written),
            Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Asinh | Acosh | Atanh | Log | Log1p | Expm1 | Mod | LRN
            | RandomNormal | RandomNormalLike | RandomUniform | RandomUniformLike | Bernoulli | Custom => {
                each(Kernel::Scalar, self.written)
            }
            QuantizeLinear | DequantizeLinear | DynamicQuantizeLinear | MsQuantizeLinear | MsDequantizeLinear
            | MsQLinearAdd | MsQLinearMul => each(Kernel::Quantize, self.written),
            ReduceL1 | ReduceL2 | ReduceLogSum | ReduceLogSumExp | ReduceMax | ReduceMean | ReduceMin | ReduceProd
            | ReduceSum | ReduceSumSquare | GlobalAveragePool | GlobalLpPool | GlobalMaxPool
            | MsQLinearGlobalAveragePool | NchwcGlobalAveragePool | NchwcGlobalMaxPool => {
                each(Kernel::Reduce, first.count)
            }
            LayerNormalization | SimplifiedLayerNormalization | RMSNormalization | InstanceNormalization
            | GroupNormalization | LpNormalization | MeanVarianceNormalization | MsGroupNorm
            | MsSkipLayerNormalization | MsSkipSimplifiedLayerNormalization => each(Kernel::Normalize, first.count),
            AveragePool | LpPool | MaxPool | MsNhwcMaxPool | MsQLinearAveragePool | NchwcAveragePool | NchwcMaxPool
            | NhwcAveragePool | NhwcMaxPool => each(Kernel::Pool, self.output().count * self.window()),
            Resize | Upsample | NchwcUpsample | NhwcResize => each(Kernel::Resize, self.written),
            RoiAlign | MaxRoiPool | GridSample | MsGridSample | MsCropAndResize => picks(Kernel::Sample),
            TopK | Unique | MsUnique => each(Kernel::Sort, first.count),
            NonMaxSuppression => each(Kernel::Suppress, self.input(1).count),
            DFT | STFT => each(Kernel::Fourier, self.written),

            Conv | DeformConv | MsFusedConv | MsNhwcConv | MsNhwcFusedConv | NchwcConv | NhwcConv
            | CausalConvWithState | MsCausalConvWithState => self.conv(1, [Kernel::Conv, Kernel::Depthwise]),
            ConvInteger => self.conv(1, [Kernel::IntegerConv, Kernel::Depthwise]),
            QLinearConv | MsQLinearConv | NhwcQLinearConv => {
                self.conv(3, [Kernel::IntegerConv, Kernel::IntegerDepthwise])
            }
            ConvTranspose | NhwcConvTranspose | MsConvTransposeWithDynamicPads => self.conv_transpose(1),
            NhwcQLinearConvTranspose => self.conv_transpose(3),

            MatMul | Gemm | MsFusedGemm | MsGemmFastGelu | MsGemmFloat8 | MsFusedMatMul | MsFusedMatMulActivation
            | MsTransposeMatMul | GroupedMatMul | MsCDist => self.product(Kernel::MatMul),
            MatMulInteger | QLinearMatMul | MsQGemm | MsDynamicQuantizeMatMul | MsMatMulInteger16
            | MsMatMulIntegerToFloat => self.product(Kernel::IntegerMatMul),
            MsMatMulNBits | MsMatMulBnb4 | MsMatMulFpQ4 => self.product(Kernel::PackedMatMul),
            Einsum => self.multiplies(Kernel::MatMul, self.einsum().unwrap_or_default()),
            MlLinearClassifier => self.multiplies(Kernel::MatMul, first.count * self.extent(self.node.output(1)).slice()),
            MlLinearRegressor => self.multiplies(Kernel::MatMul, first.count * self.output().slice()),
            MsMoE => self.experts(Kernel::MatMul, [2, 4, 6], 1),
            MsQMoE => self.experts(Kernel::PackedMatMul, [2, 5, 8], 8 / self.attr("expert_weight_bits", 4).0.max(1)),
            RNN | GRU | LSTM => self.recurrent(Kernel::Recurrent),
            MsDynamicQuantizeLSTM => self.recurrent(Kernel::IntegerMatMul),

            Attention | PreviewFlexAttention => {
                let heads = if first.shape.len() == 4 { first.size(1) } else { self.attr("q_num_heads", 1) };
                self.attention(first.count, heads, self.input(1).size_back(2) + self.past(4))
            }
            MsMultiHeadAttention | MsDecoderMaskedMultiHeadAttention => self.multi_head(),
            MsGroupQueryAttention => {
                self.attention(self.output().count, self.attr("num_heads", 1), first.size(1) + self.past(3))
            }
            MsAttention | MsDecoderMaskedSelfAttention => self.projecting(Kernel::MatMul, 4),
            MsQAttention => self.projecting(Kernel::IntegerMatMul, 8),
            _ => each(Kernel::Arithmetic, touched),
        }
    }

    fn extent(&self, value: Option<ValueId>) -> Extent<'a> {
        value.map_or_else(Extent::default, |value| self.extents[value.index()])
    }

    fn input(&self, index: usize) -> Extent<'a> {
        self.extent(self.inputs.get(index).copied().flatten())
    }

    fn output(&self) -> Extent<'a> {
        self.extent(self.node.output(0))
    }

    fn attr(&self, name: &str, default: i64) -> Count {
        Saturating(number(Dim::Known(self.node.int(name).unwrap_or(default))))
    }

    fn window(&self) -> Count {
        let sizes = self.node.ints("kernel_shape").unwrap_or_default();
        sizes.iter().take(MAX_RANK).fold(Saturating(1), |window, &size| window * Saturating(number(Dim::Known(size))))
    }

    /// Along the last axis there are no runs to copy.
    fn gathers_elements(&self) -> bool {
        let axis = self.node.int("axis").unwrap_or(0);
        axis == -1 || axis == self.input(0).shape.len() as i64 - 1
    }

    fn multiplies(&self, kernel: Kernel, macs: Count) -> Work {
        Work { kernel, elements: self.read + self.written, macs, selects: false }
    }

    /// Unless its window is one place, the kernel first copies each window of the input into a column.
    fn conv(&self, weights: usize, [dense, depthwise]: [Kernel; 2]) -> Work {
        let (weights, groups) = (self.input(weights), self.attr("group", 1));
        let macs = self.output().count * weights.slice();
        let is_depthwise = groups.0 > 1 && weights.size(1).0 == 1;
        let mut work = self.multiplies(if is_depthwise { depthwise } else { dense }, macs);
        if weights.slice() > weights.size(1) && !is_depthwise {
            work.elements += over(macs, over(weights.size(0), groups));
        }
        work
    }

    /// Each element of the input is spread over a window, and the columns are then added into the output.
    fn conv_transpose(&self, weights: usize) -> Work {
        let weights = self.input(weights);
        let mut work = self.multiplies(Kernel::Conv, self.input(0).count * weights.slice());
        work.elements += over(work.macs, over(weights.size(0), self.attr("group", 1)));
        work
    }

    /// Each element of the output takes one step for each column of the first matrix.
    fn product(&self, kernel: Kernel) -> Work {
        let left = self.input(0);
        let inner = match self.node.attrs.is_empty() || left.shape.len() < 2 {
            true => left.size_back(1),
            false => match (self.node.flag("transA"), self.node.flag("transBatchA")) {
                (true, true) => left.size(0),
                (true, false) => left.size_back(2),
                (false, _) => left.size_back(1),
            },
        };
        self.multiplies(kernel, self.output().count * inner)
    }

    /// Each element of the output takes a step for each combination of the letters that are summed over.
    fn einsum(&self) -> Option<Count> {
        let equation =
            self.node.string("equation").filter(|text| self.inputs.len() > 1 && text.len() <= MAX_RANK * MAX_RANK)?;
        let mut sides = equation.split(|&byte| byte == b'>');
        let (terms, kept) = (sides.next()?, sides.next());
        // By letter: its size, and how often it occurs.
        let mut letters = [(Saturating(0), 0_usize); 128];
        for (index, term) in terms.split(|&byte| byte == b',').enumerate() {
            let input = self.input(index);
            let is_letter = |byte: &&u8| byte.is_ascii_alphabetic();
            let (before, after) = term.split_at(term.iter().position(|&byte| byte == b'.').unwrap_or(term.len()));
            let leading = (0..).map(|axis| input.size(axis)).zip(before.iter().filter(is_letter));
            let trailing = (1..).map(|axis| input.size_back(axis)).zip(after.iter().rev().filter(is_letter));
            for (size, &letter) in leading.chain(trailing) {
                let entry = &mut letters[usize::from(letter)];
                *entry = (entry.0.max(size), entry.1 + 1);
            }
        }
        let is_summed = |letter, times| kept.map_or(times > 1, |kept| times > 0 && !kept.contains(&letter));
        let summed = (0..=u8::MAX).zip(letters).filter(|&(letter, (_, times))| is_summed(letter, times));
        Some(summed.fold(self.output().count, |macs, (_, (size, _))| macs * size))
    }

    /// Each row of the input goes through `k` of the experts. `packed` weights share one element.
    fn experts(&self, kernel: Kernel, weights: [usize; 3], packed: u64) -> Work {
        let rows = over(self.input(0).count, self.input(0).size_back(1));
        let expert: Count = weights.into_iter().map(|index| self.input(index).slice()).sum();
        let turns = rows * self.attr("k", 1);
        let elements = (turns * expert).min(self.read) + self.written;
        Work { kernel, elements, macs: turns * expert * Saturating(packed), selects: false }
    }

    /// Each step of each sequence goes through the input's weights and the state's, in all directions.
    fn recurrent(&self, kernel: Kernel) -> Work {
        let steps = self.input(0).size(0) * self.input(0).size(1);
        self.multiplies(kernel, steps * (self.input(1).count + self.input(2).count))
    }

    /// The length of a cache of keys.
    fn past(&self, input: usize) -> Count {
        self.input(input).size_back(2)
    }

    /// Each element of the queries meets each of `keys` places, and so does each element of the output.
    fn attention(&self, queries: Count, heads: Count, keys: Count) -> Work {
        let output = self.output();
        let mut rows = over(output.count, output.size_back(1));
        if output.shape.len() < 4 {
            rows *= heads;
        }
        let mut work = self.multiplies(Kernel::MatMul, (queries + output.count) * keys);
        // The scores are written, go through a softmax, and are read.
        work.elements += rows * keys * Saturating(4);
        work
    }

    /// The keys are in the first input, or in the second with or without an axis for the heads.
    fn multi_head(&self) -> Work {
        let (query, key) = (self.input(0), self.input(1));
        let queries = if query.shape.len() == 3 && !key.shape.is_empty() { query } else { self.output() };
        let keys = match key.shape.len() {
            0 => query.size(1),
            4 => key.size(2),
            _ => key.size(1),
        };
        let past = self.past(if self.node.op == Op::MsMultiHeadAttention { 6 } else { 5 });
        self.attention(queries.count, self.attr("num_heads", 1), keys + past)
    }

    /// Attention that first makes its own queries, keys and values.
    fn projecting(&self, kernel: Kernel, past: usize) -> Work {
        let (input, weights, output) = (self.input(0), self.input(1), self.output());
        let hidden = over(weights.size(1) - output.size_back(1), Saturating(2));
        let queries = input.size(0) * input.size(1) * hidden;
        let work = self.attention(queries, self.attr("num_heads", 1), input.size(1) + self.past(past));
        Work { kernel, macs: work.macs + input.count * weights.size(1), ..work }
    }
}
