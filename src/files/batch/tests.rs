use super::*;

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        Vec::from_iter(entries.collect::<BTreeSet<_>>())
    }

    /// A batch in which each file holds `contents`.
    fn batch(&self, files: &[(&str, Role)], contents: &str) -> Batch {
        let batch = Batch::for_folder(self.0.path(), "test", Inputs::default()).unwrap();
        for &(name, role) in files {
            batch.write(name, role, |out| out.write_all(contents.as_bytes())).unwrap();
        }
        batch
    }
}

#[test]
fn an_abandoned_batch_leaves_only_the_old_files() {
    let folder = Folder::new();
    folder.batch(&[("a", Role::Plain)], "old").commit().unwrap();
    drop(folder.batch(&[("a", Role::Plain), ("b", Role::Optional)], "new"));
    assert_eq!((folder.names(), folder.read("a")), (vec!["a".to_owned()], "old".to_owned()));
}

#[test]
fn only_unchanged_files_of_the_batch_before_are_removed() {
    let folder = Folder::new();
    let optional = ["deep/gone", "edited", "spared", "read"].map(|name| (name, Role::Optional));
    folder.batch(&optional, "old").commit().unwrap();
    fs::write(folder.path("edited"), "new").unwrap();
    fs::write(folder.path("notes"), "old").unwrap();
    let next = folder.batch(&[], "");
    next.spare("spared");
    next.inputs().extend([folder.path("read")]);
    next.commit().unwrap();
    assert_eq!(folder.names(), [".zooscan.test.json", "edited", "notes", "read", "spared"]);
    folder.batch(&[], "").commit().unwrap();
    assert_eq!(folder.names(), ["edited", "notes", "read"]);
}

#[test]
fn a_ledger_cannot_reach_outside_its_folder() {
    let folder = Folder::new();
    folder.batch(&[("victim", Role::Optional)], "text").commit().unwrap();
    let inner = folder.path("inner");
    fs::create_dir(&inner).unwrap();
    fs::write(inner.join(".zooscan.test.json"), folder.read(".zooscan.test.json").replace("victim", "../victim"))
        .unwrap();
    Batch::for_folder(&inner, "test", Inputs::default()).unwrap().commit().unwrap();
    assert_eq!(folder.read("victim"), "text");
}

/// Losing a staged file stops the renames half way, as a kill would.
#[test]
fn a_batch_that_stops_half_way_says_so_and_leaves_no_model_beside_other_weights() {
    let folder = Folder::new();
    let pair = [("m.onnx", Role::ModelWithSideFile), ("m.data", Role::Plain)];
    folder.batch(&pair, "old").commit().unwrap();
    let broken = folder.batch(&pair, "new");
    locked(&broken.staged).push(Staged {
        role: Role::Plain,
        name: "lost".into(),
        path: folder.path("absent"),
        memo: String::new(),
    });
    broken.commit().unwrap_err();
    assert_eq!(folder.names(), ["UNFINISHED-test.txt", "m.data"]);
    folder.batch(&pair, "newer").commit().unwrap();
    assert_eq!(folder.names(), ["m.data", "m.onnx"]);
}

#[test]
fn scratch_folders_go_once_no_process_holds_them() {
    let folder = Folder::new();
    let running = folder.batch(&[("a", Role::Plain)], "new");
    for left in [".zooscan-killed", ".zooscan-making", ".zooscan-of-a-user"] {
        fs::create_dir(folder.path(left)).unwrap();
    }
    for free in [".zooscan-killed/in-use", ".zooscan-of-a-user/in-use"] {
        fs::write(folder.path(free), "").unwrap();
    }
    drop(folder.batch(&[], ""));
    running.commit().unwrap();
    assert_eq!(folder.names(), [".zooscan-making", ".zooscan-of-a-user", "a"]);
}
