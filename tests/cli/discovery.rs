//! Which files a search takes, and what it calls them.

use crate::harness::Scratch;
use crate::scan::outputs::{between, plain};

fn zoo(models: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for model in models {
        scratch.write(&format!("zoo/{model}"), plain());
    }
    scratch
}

#[track_caller]
fn scanned(scratch: &Scratch, flags: &str) -> Vec<String> {
    scratch.run(&format!("scan zoo --out out {flags}")).exits(0);
    scratch.columns("out/models.csv", "path")
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_a_row_whatever_its_name() {
    let scratch = zoo(&["m.onnx"]);
    for link in ["zoo/speech", "zoo/v1.2"] {
        std::os::unix::fs::symlink("unmounted", scratch.path(link)).unwrap();
    }
    for flags in ["", "--include *.onnx"] {
        scratch.run(&format!("scan zoo --out out {flags}")).exits(1).complains("speech: broken link");
        assert_eq!(scratch.columns("out/models.csv", "path status"), ["m.onnx|ok", "speech|error", "v1.2|error"]);
    }
    assert_ne!(scratch.run("config create zoo m.config").complains("broken link").code, 0);
    assert_eq!(scanned(&scratch, "--exclude speech/ --exclude v1.2"), ["m.onnx"]);
}

#[test]
fn a_hub_cache_s_markers_of_absent_files_are_no_models() {
    let scratch = zoo(&["models--a--b/snapshots/rev/m.onnx"]);
    scratch.write("zoo/models--a--b/.no_exist/rev/onnx/model.onnx", "");
    assert_eq!(scanned(&scratch, ""), ["models--a--b/snapshots/rev/m.onnx"]);
    scratch.run("config create zoo m.config").exits(0);
}

#[test]
fn a_later_glob_takes_a_match_back() {
    let scratch = zoo(&["old/y_a.onnx", "old/z.onnx", "w_a.onnx", "x_a.onnx"]);
    assert_eq!(scanned(&scratch, "--exclude *_a.onnx --exclude !x_a.onnx"), ["old/z.onnx", "x_a.onnx"]);
    assert_eq!(scanned(&scratch, "--include *_a.onnx --include !/?_a.onnx"), ["old/y_a.onnx"]);
    assert_eq!(scanned(&scratch, "--exclude old/* --exclude !z.onnx"), ["old/z.onnx", "w_a.onnx", "x_a.onnx"]);
    assert_eq!(scanned(&scratch, "--exclude old --exclude !z.onnx"), ["w_a.onnx", "x_a.onnx"]);
}

#[test]
fn a_group_s_globs_take_matches_back_too() {
    let scratch = zoo(&["app/a.onnx"]);
    scratch.write("zoo/app/b.onnx", between("b = Erf(a)"));
    let pipeline = "sources = 'zoo'\n[outputs]\nfolder = 'out'\n[groups.app]\ninclude = ['app/*', '!b.onnx']";
    scratch.write("p.toml", pipeline).run("run p.toml").exits(0);
    assert!(scratch.read("out/required_operators.config").contains("Erf"));
    assert!(!scratch.read("out/required_operators.app.config").contains("Erf"));
}

#[test]
fn a_glob_that_matches_nothing_is_warned_of() {
    let outcome = zoo(&["m.onnx"]).run("scan zoo --out out --exclude odl").exits(0);
    outcome.complains("the exclude glob `odl` matches no model");
}

/// Other systems do not allow such names.
#[cfg(target_os = "linux")]
#[test]
fn a_byte_and_its_spelling_give_different_names() {
    use std::os::unix::ffi::OsStrExt;

    let scratch = zoo(&[r"caf\xe9.onnx", "café.onnx"]);
    std::fs::write(scratch.path("zoo").join(std::ffi::OsStr::from_bytes(b"caf\xe9.onnx")), plain()).unwrap();
    assert_eq!(scanned(&scratch, "--history h.db"), [r"caf\x5cxe9.onnx", r"caf\xe9.onnx", "café.onnx"]);
}
