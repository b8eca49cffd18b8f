//! What decoding and inference notice that has no place in the graph, but bears on whether a runtime loads it.

use super::{Name, NodeId, Type, ValueId};

/// The first few decide, and a model that is full of them should not grow with each pass of inference.
const MAX_CONTRADICTIONS: usize = 64;

#[derive(Clone, Default)]
pub(crate) struct Remarks<'a> {
    /// Every import of the model and of its functions, with the domain spelt as in the file.
    pub imports: Vec<(Name<'a>, u32)>,
    /// Empty for the ONNX format.
    pub ort_format_version: Name<'a>,
    pub side_tensors: Vec<SideTensor<'a>>,
    /// The size of each side file, or `None` for an absent one, sorted by name. Empty if nobody has looked.
    pub side_file_bytes: Vec<(Name<'a>, Option<u64>)>,
    /// The side files whose paths go up a folder, but end within the model's. Empty if nobody has looked.
    pub returning_paths: Vec<Name<'a>>,
    /// Outputs of nodes in subgraphs, each with the outer value that has the same name.
    pub hidden_values: Vec<(ValueId, ValueId)>,
    /// The first fault that no runtime accepts but that leaves the graph readable: its id, and a sentence.
    pub flaw: Option<(&'static str, &'a str)>,
    /// In the order in which inference met them.
    pub contradictions: Vec<Contradiction<'a>>,
}

/// Where a tensor's elements lie in a side file.
#[derive(Clone, Copy, Default)]
pub(crate) struct SideTensor<'a> {
    pub name: Name<'a>,
    pub location: Option<Name<'a>>,
    pub offset: u64,
    /// As the file states it; 0 if it does not.
    pub length: u64,
    /// As the tensor's type and shape give it.
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy)]
pub(crate) enum Contradiction<'a> {
    /// A node's inputs and attributes do not fit together.
    Rule { node: NodeId, fault: &'static str, only_on_run: bool },
    /// A node gives a value, which is its output or an input of its subgraph, another type than the declared one.
    Type { node: NodeId, value: ValueId, derived: Type<'a>, declared: Type<'a> },
    /// Some value has another shape than the declared one.
    Shape,
}

impl SideTensor<'_> {
    /// How long its file must be.
    pub(crate) fn end(&self) -> u64 {
        self.offset.saturating_add(self.bytes.unwrap_or(self.length))
    }
}

impl<'a> Remarks<'a> {
    /// The size of a tensor's side file, or `Some(None)` if that is absent. `None` if nobody has looked.
    pub(crate) fn file_bytes(&self, tensor: &SideTensor) -> Option<Option<u64>> {
        let at = self.side_file_bytes.binary_search_by_key(&tensor.location?, |&(name, _)| name).ok()?;
        Some(self.side_file_bytes[at].1)
    }

    #[cold]
    pub(crate) fn contradict(&mut self, contradiction: Contradiction<'a>) {
        let is_repeat =
            matches!((self.contradictions.last(), contradiction), (Some(Contradiction::Shape), Contradiction::Shape));
        if !is_repeat && self.contradictions.len() < MAX_CONTRADICTIONS {
            self.contradictions.push(contradiction);
        }
    }
}
