//! A model in memory: graphs, nodes and values in arenas indexed by small ids.
//!
//! The main graph, subgraphs and the bodies of function calls share one set of arenas, so a node in a branch refers to
//! an outer value by the same id as everyone else. Names, shapes, attributes and constants are slices of the file's
//! bytes or of a bump arena: they are `Copy`, outlive any borrow of the model, and are freed all at once.

mod attr;
mod census;
mod describe;
mod edit;
mod graph;
mod id;
mod model;
mod name;
mod node;
mod opsets;
mod order;
mod release;
mod remarks;
mod roomy;
mod samples;
mod sizes;
mod tensor;
mod types;

pub(crate) use attr::{Attr, AttrValue, ListKind};
pub(crate) use census::{Census, CensusEntry};
pub(crate) use graph::{Graph, Role, Use, Value};
pub(crate) use id::{GraphId, NodeId, ValueId};
pub(crate) use model::{Format, Model};
pub(crate) use name::Name;
pub(crate) use node::{Node, Operator};
pub(crate) use opsets::Opsets;
pub(crate) use order::Cycle;
pub(crate) use remarks::{Contradiction, Remarks, SideTensor};
pub(crate) use sizes::{Binding, SizeError, Sizes};
pub(crate) use tensor::{Data, Ints, MAX_READ_BYTES, Tensor};
pub(crate) use types::{Dim, MAX_RANK, Symbol, Type};

pub(crate) use crate::catalog::ElemType;
