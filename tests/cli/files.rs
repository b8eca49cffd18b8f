//! What every command that writes files keeps to.

use crate::harness::Scratch;
use crate::scan::outputs::{between, plain};

const PIPELINE: &str = "sources = 'zoo'\n[outputs]\nfolder = 'out'\n";
const RUN_FILES: [&str; 8] = [
    "blockers.csv",
    "index.html",
    "models.csv",
    "operators.csv",
    "providers.csv",
    "releases.csv",
    "required_operators.config",
    "scan.json",
];

/// A model whose weights are `bytes` bytes in `w.bin`.
fn with_side_file(scratch: &Scratch, bytes: u64) {
    let count = bytes / 4;
    let model = format!("input x: float[1]; const w: float[{count}] = external \"w.bin\"; y = Add(x, w); output y");
    scratch.model("m.onnx", &model);
    std::fs::File::create(scratch.path("w.bin")).unwrap().set_len(bytes).unwrap();
}

#[test]
fn no_command_writes_over_an_input() {
    let scratch = Scratch::new();
    with_side_file(&scratch, 64);
    scratch.write("c.config", "ai.onnx;17;Add\n").write("d.config", "ai.onnx;17;Abs\n").write("n.txt", "x\ny\n");
    scratch.write("ops/index.html", "|Operator|Note|\n|---|---|\n|ai.onnx:Tanh||\n").write("zoo/a.onnx", plain());
    scratch.write("named/scan.json", plain());
    scratch.write("p.toml", format!("{PIPELINE}[[gates.covered]]\nconfig = 'out/required_operators.config'"));
    scratch.run("scan zoo --out out --history trend/trend.csv").exits(0);
    scratch.run("scan zoo --out part --shard 1/1").exits(0);
    for (command, input) in [
        ("config check c.config m.onnx -o m.onnx", "m.onnx"),
        ("config check c.config m.onnx -o zoo/../c.config", "c.config"),
        ("config check c.config m.onnx --level written -o w.bin", "w.bin"),
        ("config why Add m.onnx -o w.bin", "w.bin"),
        ("config create m.onnx w.bin", "w.bin"),
        ("config create m.onnx w.bin --level written", "w.bin"),
        ("config show c.config -o c.config", "c.config"),
        ("config merge c.config d.config -o d.config", "d.config"),
        ("config diff c.config d.config -o c.config", "c.config"),
        ("extract m.onnx n.txt --nodes n.txt", "n.txt"),
        ("extract m.onnx w.bin", "w.bin"),
        ("scan named/scan.json --out named", "named/scan.json"),
        ("scan zoo --provider ops/index.html --out ops", "ops/index.html"),
        ("merge part --out part", "part/scan.json"),
        ("trend --history trend/trend.csv --out trend", "trend/trend.csv"),
        ("run p.toml", "out/required_operators.config"),
    ] {
        let before = std::fs::read(scratch.path(input)).unwrap();
        scratch.run(command).exits(2).complains("it is an input of this command");
        assert!(std::fs::read(scratch.path(input)).unwrap() == before, "{command}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_replaced_and_a_mode_is_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scratch = Scratch::new();
    scratch.write("snapshot/m.onnx", plain()).write("blobs/1f", "shared");
    symlink("../blobs/1f", scratch.path("snapshot/required_operators.config")).unwrap();
    scratch.run("config create snapshot").exits(0);
    assert_eq!(scratch.read("blobs/1f"), "shared");
    assert!(scratch.read("snapshot/required_operators.config").contains("Relu"));

    for (command, output) in [
        ("config create snapshot c.config", "c.config"),
        ("extract snapshot/m.onnx part.onnx", "part.onnx"),
        ("scan snapshot --out out", "out/scan.json"),
        ("scan snapshot --out out --history h.db", "h.db"),
    ] {
        scratch.run(command).exits(0);
        std::fs::set_permissions(scratch.path(output), PermissionsExt::from_mode(0o600)).unwrap();
        scratch.run(command).exits(0);
        assert_eq!(scratch.path(output).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_open_file_is_written_to_by_its_system_name() {
    let scratch = Scratch::new();
    scratch.write("c.config", "ai.onnx;17;Add\n").write("log", "before\n");
    assert!(scratch.shell("\"$0\" config show c.config -o /dev/fd/1 >> log").status.success());
    assert_eq!(scratch.read("log"), "before\nai.onnx;17;Add\n");
}

#[test]
fn what_a_run_no_longer_writes_is_removed_and_nothing_else() {
    let scratch = Scratch::new();
    let extras = || Vec::from_iter(scratch.names("out").into_iter().filter(|name| !RUN_FILES.contains(&name.as_str())));
    scratch.write("zoo/m.onnx", plain()).write("out/notes.md", "mine").write("out/required_operators.mine.config", "");
    scratch
        .write("p.toml", format!("{PIPELINE}trend = true\n[groups.old]\n[groups.edited]"))
        .run("run p.toml")
        .exits(0);
    scratch.write("out/required_operators.edited.config", "ai.onnx;17;Abs\n");
    scratch.write("p.toml", format!("{PIPELINE}[groups.new]")).run("run p.toml").exits(0);
    let [edited, mine, new] = ["edited", "mine", "new"].map(|group| format!("required_operators.{group}.config"));
    assert_eq!(extras(), [".zooscan.scan.json", "new", "notes.md", &edited, &mine, &new, "summary.md"]);
    scratch.run("scan zoo --out out").exits(0);
    assert_eq!(extras(), ["notes.md", &edited, &mine]);
}

#[test]
fn a_config_without_an_operator_never_replaces_a_good_one() {
    let scratch = Scratch::new();
    scratch.write("zoo/m.onnx", plain()).write("p.toml", format!("{PIPELINE}[groups.app]")).run("run p.toml").exits(0);
    let configs = || ["", "app."].map(|group| scratch.read(&format!("out/required_operators.{group}config")));
    let good = configs();
    scratch
        .write("zoo/m.onnx", "")
        .run("run p.toml")
        .exits(1)
        .complains("required_operators.app.config is not written");
    assert_eq!(configs(), good);
    scratch.run("scan zoo --out fresh --allow-failures").exits(0).prints("Config: none");
    assert!(!scratch.path("fresh/required_operators.config").exists());
    scratch.write("none.config", "# nothing\n").run("config show none.config -o shown.config").exits(2);
    assert!(!scratch.path("shown.config").exists());
}

#[test]
fn scans_into_one_folder_leave_the_files_of_one() {
    let scratch = Scratch::new();
    scratch.write("a/a.onnx", plain()).write("b/b.onnx", between("b = Erf(a)"));
    for _ in 0..10 {
        let start = |zoo| {
            let mut scan = scratch.command();
            scan.args(["scan", zoo, "--out", "out", "--provider", "nnapi"]).stdout(std::process::Stdio::null());
            scan.spawn().unwrap()
        };
        assert!(["a", "b", "a", "b"].map(start).iter_mut().all(|scan| scan.wait().unwrap().success()));
        assert_eq!(scratch.names("out"), RUN_FILES);
        let is_b = scratch.read("out/scan.json").contains("b.onnx");
        for (file, sign) in [("models.csv", "b.onnx"), ("index.html", "b.onnx"), ("required_operators.config", "Erf")] {
            assert_eq!(scratch.read(&format!("out/{file}")).contains(sign), is_b, "{file}");
        }
    }
}

/// The scan waits for its turn at the history, with its hidden folders made.
#[cfg(unix)]
#[test]
fn an_interrupted_command_removes_its_unfinished_files() {
    let scratch = Scratch::new();
    scratch.write("zoo/m.onnx", plain()).write("out/notes", "");
    let turn = std::fs::File::create(scratch.path(".h.db.zooscan-lock")).unwrap();
    turn.lock().unwrap();
    for signal in ["INT", "TERM"] {
        let mut scan = scratch.command().args("scan zoo --out out --history h.db".split(' ')).spawn().unwrap();
        while scratch.names("out").len() < 2 {
            assert_eq!(scan.try_wait().unwrap(), None);
            std::thread::yield_now();
        }
        assert!(scratch.shell(&format!("kill -{signal} {}", scan.id())).status.success());
        assert_eq!(scan.wait().unwrap().code(), None);
        assert_eq!(scratch.names("out"), ["notes"]);
        assert_eq!(scratch.names(""), [".h.db.zooscan-lock", "out", "zoo"]);
    }
}

/// A limit on file size kills the command while it copies the weights.
#[cfg(unix)]
#[test]
fn a_killed_extraction_leaves_the_old_pair_and_the_next_one_tidies_up() {
    let scratch = Scratch::new();
    let pair = || ["p/part.onnx", "p/part.onnx.data"].map(|file| std::fs::read(scratch.path(file)).unwrap());
    with_side_file(&scratch, 64);
    scratch.write("p/notes", "").run("extract m.onnx p/part.onnx").exits(0);
    let old = pair();
    with_side_file(&scratch, 1 << 20);
    assert_eq!(scratch.shell("ulimit -c 0; ulimit -f 100; exec \"$0\" extract m.onnx p/part.onnx").status.code(), None);
    assert_eq!((pair(), scratch.names("p").len()), (old, 4));
    scratch.run("extract m.onnx p/part.onnx").exits(0);
    assert_eq!(scratch.names("p"), ["notes", "part.onnx", "part.onnx.data"]);
}
