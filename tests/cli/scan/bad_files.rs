//! One bad file never ends a scan.

use super::outputs::plain;
use crate::harness::Scratch;

#[track_caller]
fn assert_causes(scratch: &Scratch, expected: &[(&str, &str)]) {
    let rows = scratch.rows("out/models.csv");
    let failed: Vec<_> = rows.iter().filter(|row| row["status"] == "error").collect();
    assert_eq!((failed.len(), rows.len()), (expected.len(), expected.len() + 1), "{rows:?}");
    for (row, (path, cause)) in failed.iter().zip(expected) {
        assert!(row["path"] == *path && row["error"].contains(cause), "{row:?}");
    }
}

#[test]
fn each_bad_file_gets_a_row_with_its_cause() {
    let scratch = Scratch::new();
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 4096\n", "0".repeat(64));
    scratch.write("zoo/good.onnx", plain()).write("zoo/lfs.onnx", pointer).write("zoo/empty.onnx", "");
    scratch.write("zoo/cut.onnx", &plain()[..plain().len() / 2]).write("zoo/page.onnx", "<!doctype html><html>");
    scratch.run("scan zoo --out out").exits(1).prints("4 unreadable").complains("lfs.onnx: Git LFS pointer");
    assert_causes(
        &scratch,
        &[
            ("cut.onnx", "truncated"),
            ("empty.onnx", "empty file, not a model"),
            ("lfs.onnx", "Git LFS pointer"),
            ("page.onnx", "not a model"),
        ],
    );
    let config = scratch.read("out/required_operators.config");
    assert!(config.starts_with("# INCOMPLETE") && config.contains("lfs.onnx") && config.contains("Relu"), "{config}");

    scratch.run("scan zoo --out out --allow-failures").exits(0);
    assert_eq!(scratch.read("out/required_operators.config"), config);
}

#[test]
fn a_config_without_kernels_is_never_written() {
    let scratch = Scratch::new();
    scratch.write("zoo/empty.onnx", "");
    scratch.run("scan zoo --out out --allow-failures").exits(0).complains("required_operators.config is not written");
}

#[cfg(unix)]
#[test]
fn a_broken_link_and_a_named_pipe_cost_one_row_each() {
    let scratch = Scratch::new();
    scratch.write("zoo/good.onnx", plain());
    std::os::unix::fs::symlink("nowhere", scratch.path("zoo/link.onnx")).unwrap();
    std::os::unix::fs::symlink(".", scratch.path("zoo/loop")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(scratch.path("zoo/pipe.onnx")).status().unwrap().success());
    scratch.run("scan zoo --out out").exits(1);
    assert_causes(&scratch, &[("link.onnx", "broken link"), ("pipe.onnx", "not a regular file")]);
}

#[cfg(unix)]
#[test]
fn files_and_folders_without_permission_are_reported() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    const NOBODY: u32 = 65534;

    let scratch = Scratch::new();
    scratch.write("zoo/good.onnx", plain()).write("zoo/secret.onnx", plain()).write("zoo/vault/m.onnx", plain());
    let chmod = |path, mode| std::fs::set_permissions(scratch.path(path), PermissionsExt::from_mode(mode)).unwrap();
    chmod("", 0o777);
    chmod("zoo/secret.onnx", 0);
    chmod("zoo/vault", 0);
    let mut command = scratch.command();
    if scratch.path("zoo").metadata().unwrap().uid() == 0 {
        // Root reads anything, so the scan runs as a plain user, from a place that this user can reach.
        assert!(
            std::process::Command::new("cp")
                .arg(command.get_program())
                .arg(scratch.path("zooscan"))
                .status()
                .unwrap()
                .success()
        );
        command = std::process::Command::new(scratch.path("zooscan"));
        command.current_dir(scratch.path("")).uid(NOBODY);
    }
    let output = command.args(["scan", "zoo", "--out", "out"]).output().unwrap();
    chmod("zoo/vault", 0o755);
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert_causes(&scratch, &[("secret.onnx", "no permission"), ("vault", "cannot list this folder")]);
}
