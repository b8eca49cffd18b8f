//! A folder with one model for each partition, and an index of them.

use std::fs;
use std::path::Path;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::error::Fault;
use super::names::place_of;
use super::part::Part;
use super::source::Source;
use super::types;
use crate::files::STAGED_PREFIX;
use crate::ir::{GraphId, Model, NodeId, ValueId};
use crate::provider::Target;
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
    pub(super) fn new(model: &Path, target: &Target) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            model: file_name(model),
            provider: target.provider.to_string(),
            ort_version: target.ort_version.to_string(),
            partitions: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Writes everything into a scratch folder first, so that a fault in the last partition leaves nothing behind.
    pub(super) fn write(mut self, source: &mut Source, partitions: &[Vec<NodeId>], out: &Path) -> Result<Self, Fault> {
        let earlier = Self::read_earlier(out)?;
        // On the file system of `out`, so that the files can be renamed into it.
        let nearest = out.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let scratch =
            tempfile::Builder::new().prefix(STAGED_PREFIX).tempdir_in(nearest).map_err(Fault::writing(out))?;
        let digits = partitions.len().to_string().len();
        let mut boundaries = Vec::new();
        for (number, nodes) in (1..).zip(partitions) {
            let (part, file) = (Part::partition(&source.model, nodes), format!("{FILE_PREFIX}{number:0digits$}.onnx"));
            let side_file = source.write(&part, &scratch.path().join(&file))?.map(|path| file_name(&path));
            self.partitions.push(Entry::new(&source.model, nodes, &part, file, side_file));
            boundaries.extend(part.boundary());
        }
        let json = serde_json::to_string_pretty(&self).map_err(|error| Fault::writing(out)(error.into()))?;
        fs::write(scratch.path().join(INDEX), json + "\n").map_err(Fault::writing(out))?;
        self.move_in(source, scratch.path(), out, earlier.as_ref())?;
        self.warnings = source.model.warnings().to_vec();
        self.warnings.extend(types::rank_advice(&source.model, boundaries.into_iter()));
        Ok(self)
    }

    fn read_earlier(out: &Path) -> Result<Option<Self>, Fault> {
        let path = out.join(INDEX);
        if out.exists() && !out.is_dir() {
            return Err(Fault::Occupied { path: out.to_owned(), what: "no folder" });
        } else if !path.is_file() {
            return Ok(None);
        }
        let index = text::read(&path).ok().and_then(|json| serde_json::from_str(&json).ok());
        index.map(Some).ok_or(Fault::Occupied { path, what: "no index of partitions" })
    }

    /// Moves the new files into `out`, and removes those of an earlier run that they do not replace.
    fn move_in(&self, source: &Source, scratch: &Path, out: &Path, earlier: Option<&Self>) -> Result<(), Fault> {
        let current: FxHashSet<_> = self.files().collect();
        let is_ours = |file: &&str| file.starts_with(FILE_PREFIX) && !file.contains(['/', '\\']);
        let stale = earlier.into_iter().flat_map(Self::files).filter(is_ours).filter(|file| !current.contains(file));
        let stale: Vec<_> = stale.map(|file| out.join(file)).filter(|path| path.exists()).collect();
        let moved = || self.files().chain([INDEX]);
        moved().map(|file| out.join(file)).chain(stale.clone()).try_for_each(|path| source.check_destination(&path))?;
        fs::create_dir_all(out)
            .and_then(|()| moved().try_for_each(|file| fs::rename(scratch.join(file), out.join(file))))
            .and_then(|()| stale.iter().try_for_each(fs::remove_file))
            .map_err(Fault::writing(out))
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
