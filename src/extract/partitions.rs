//! A folder with one model for each partition, and an index of them.

use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::error::Fault;
use super::names::place_of;
use super::part::Part;
use super::types;
use super::whole::Whole;
use crate::files::{Batch, Role};
use crate::ir::{GraphId, Model, NodeId, ValueId};
use crate::provider::ProviderRelease;
use crate::text;

const INDEX: &str = "index.json";
const FILE_PREFIX: &str = "partition_";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Index {
    format_version: u32,
    /// The source's file name, without the folders of the user's machine.
    model: String,
    provider: String,
    ort_version: String,
    pub partitions: Vec<Entry>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub file: String,
    side_file: Option<String>,
    /// Where the nodes are, if not in the main graph.
    subgraph: Option<String>,
    /// By name, or by first output if unnamed.
    pub nodes: Vec<String>,
    inputs: Vec<Boundary>,
    outputs: Vec<Boundary>,
}

#[derive(Serialize, Deserialize)]
struct Boundary {
    name: String,
    r#type: String,
}

impl Index {
    pub(super) fn new(model: &Path, target: &ProviderRelease) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            model: file_name(model),
            provider: target.provider.to_string(),
            ort_version: target.ort_version.to_string(),
            partitions: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The partitions replace those that the folder's index lists.
    pub(super) fn write(mut self, whole: &Whole, partitions: &[Vec<NodeId>], mut batch: Batch) -> Result<Self, Fault> {
        let is_ours = |file: &&str| file.starts_with(FILE_PREFIX) && !file.contains(['/', '\\']);
        let earlier = Self::read_earlier(batch.folder())?;
        earlier.iter().flat_map(Self::files).filter(is_ours).for_each(|file| batch.retire(file));
        let digits = partitions.len().to_string().len();
        let mut boundaries = Vec::new();
        for (number, nodes) in (1..).zip(partitions) {
            let (part, file) = (Part::partition(&whole.model, nodes), format!("{FILE_PREFIX}{number:0digits$}.onnx"));
            let side_file = whole.write(&part, &batch, Path::new(&file))?.map(|path| file_name(&path));
            self.partitions.push(Entry::new(&whole.model, nodes, &part, file, side_file));
            boundaries.extend(part.boundary());
        }
        batch.write(INDEX, Role::Plain, |out| writeln!(out, "{}", serde_json::to_string_pretty(&self)?))?;
        whole.commit(batch)?;
        self.warnings = whole.model.warnings().iter().map(ToString::to_string).collect();
        self.warnings.extend(types::rank_advice(&whole.model, boundaries.into_iter()));
        Ok(self)
    }

    fn read_earlier(out: &Path) -> Result<Option<Self>, Fault> {
        let path = out.join(INDEX);
        if !path.is_file() {
            return Ok(None);
        }
        let index = text::read(&path).ok().and_then(|json| serde_json::from_str(&json).ok());
        index.map(Some).ok_or(Fault::ForeignIndex(path))
    }

    fn files(&self) -> impl Iterator<Item = &str> {
        self.partitions.iter().flat_map(|entry| entry.side_file.iter().chain([&entry.file])).map(String::as_str)
    }
}

impl Entry {
    fn new(model: &Model, nodes: &[NodeId], part: &Part, file: String, side_file: Option<String>) -> Self {
        let node_name = |&node: &NodeId| match model[node].results().next() {
            Some(output) if model[node].name.is_empty() => model[output].name.to_string(),
            _ => model[node].name.to_string(),
        };
        let boundary = |&value: &ValueId| Boundary {
            name: model[value].name.to_string(),
            r#type: model.type_text(model[value].ty),
        };
        let graph = nodes.first().map(|&node| model[node].graph).filter(|&graph| graph != GraphId::MAIN);
        Self {
            file,
            side_file,
            subgraph: graph.map(|graph| place_of(model, graph)),
            nodes: nodes.iter().map(node_name).collect(),
            inputs: part.inputs.iter().map(boundary).collect(),
            outputs: part.outputs.iter().map(boundary).collect(),
        }
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
