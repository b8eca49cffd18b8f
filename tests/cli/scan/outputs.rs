//! Models that the tests of scans share, and readers for what a scan writes.

use std::collections::BTreeMap;

use crate::harness::Scratch;
use crate::onnx_text::encode;

pub type Row = BTreeMap<String, String>;

/// Tanh, then `middle` from `a` to `b`, then Sigmoid. NNAPI takes the first and the last.
pub fn between(middle: &str) -> Vec<u8> {
    encode(&format!("input x: float[1,4]; a = Tanh(x); {middle}; y = Sigmoid(b); output y"))
}

/// A model that NNAPI takes whole.
pub fn plain() -> Vec<u8> {
    between("b = Relu(a)")
}

/// The same with a batch size that is not fixed.
pub fn dynamic(shape: &str) -> Vec<u8> {
    encode(&format!("input x: float[{shape}]; a = Tanh(x); b = Relu(a); y = Sigmoid(b); output y"))
}

impl Scratch {
    pub fn rows(&self, csv: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(csv)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    /// Some columns of every row of a CSV file, a row as one string with the cells joined by `|`.
    pub fn columns(&self, csv: &str, names: &str) -> Vec<String> {
        let cells = |row: &Row| names.split(' ').map(|name| row[name].as_str()).collect::<Vec<_>>().join("|");
        self.rows(csv).iter().map(cells).collect()
    }

    /// The lines of a config that are no comments.
    pub fn config_lines(&self, config: &str) -> Vec<String> {
        self.read(config).lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
    }

    /// Every file in an output folder, with the time and the duration of the run blanked.
    pub fn outputs(&self, folder: &str) -> BTreeMap<String, String> {
        let run: serde_json::Value = serde_json::from_str(&self.read(&format!("{folder}/scan.json"))).unwrap();
        let started = run["run"]["started"].as_str().unwrap();
        let seconds = format!("\"seconds\":{}", run["run"]["seconds"]);
        let file = |entry: std::io::Result<std::fs::DirEntry>| {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let text = self.read(&format!("{folder}/{name}")).replace(started, "").replace(&seconds, "");
            (name, text)
        };
        self.path(folder).read_dir().unwrap().map(file).collect()
    }

    #[track_caller]
    pub fn assert_same_outputs(&self, a: &str, b: &str, except: &[&str]) {
        let (a, b) = (self.outputs(a), self.outputs(b));
        assert_eq!(a.keys().collect::<Vec<_>>(), b.keys().collect::<Vec<_>>());
        for name in a.keys().filter(|name| !except.contains(&name.as_str())) {
            assert!(a[name] == b[name], "{name} differs");
        }
    }
}
