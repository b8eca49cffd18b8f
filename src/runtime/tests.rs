//! The parent's side of the bridge, with a shell script as the worker.
//!
//! `tests/external/runtime_bridge.py` has the real one.

use std::os::unix::fs::PermissionsExt;
use std::sync::Mutex;

use super::*;
use crate::needs::{Level, Platform};

/// A script cannot be run while any process has it open for writing, as one forked by another test might.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Acts on the model's name; a model that converts gets the worker's arguments as its contents.
const WORKER: &str = r#"#!/bin/sh
for output; do :; done
case "$*" in
  *broken.so*) echo "no OrtGetApiBase"; exit 1;;
  *refused.onnx*) echo "bad graph"; exit 1;;
  *crash.onnx*) echo "first" >&2; echo "double free" >&2; kill -KILL $$;;
  *hang.onnx*) read -r _;;
  *.onnx*) echo "$* telemetry-off=$ORT_DISABLE_TELEMETRY" > "$output";;
  *future.so*) echo 1.99;;
  *) echo 1.22;;
esac
"#;

fn with_runtime(library: &str, test: impl FnOnce(Result<Runtime, Error>)) {
    let _turn = ONE_AT_A_TIME.lock();
    let root = tempfile::tempdir().unwrap();
    let (program, library) = (root.path().join("worker"), root.path().join(library));
    fs::write(&library, "").unwrap();
    fs::write(&program, WORKER).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    test(Runtime::with_workers_from(
        program,
        &Options { library, save_to: None, style: None, time_limit: DEFAULT_TIME_LIMIT },
    ));
}

fn convert(runtime: &Runtime, name: &str) -> Result<Converted, Error> {
    runtime.convert(Path::new(name), name, Form { level: Level::Basic, platform: Some(Platform::Arm), minimal: None })
}

#[test]
fn an_unsaved_model_lives_until_it_is_dropped() {
    with_runtime("good.so", |runtime| {
        let converted = convert(&runtime.unwrap(), "a.onnx").unwrap();
        let path = converted.path().to_owned();
        let arguments = fs::read_to_string(&path).unwrap();
        assert!(arguments.contains("good.so --level=basic --platform=arm a.onnx"), "{arguments}");
        assert!(arguments.ends_with("telemetry-off=1\n"), "{arguments}");
        drop(converted);
        assert!(!path.exists());
    });
}

#[test]
fn a_saved_model_keeps_its_place_and_stays_inside_the_folder() {
    assert_eq!(saved_name("../vision/v1.2.onnx"), Path::new("vision/v1.2.ort"));
}

#[test]
fn a_refusal_a_crash_and_a_hang_each_cost_one_model() {
    with_runtime("good.so", |runtime| {
        let mut runtime = runtime.unwrap();
        assert_eq!(convert(&runtime, "refused.onnx").unwrap_err().to_string(), "bad graph");
        let crash = convert(&runtime, "crash.onnx").unwrap_err().to_string();
        assert_eq!(crash, "ONNX Runtime crashed (signal: 9 (SIGKILL); double free)");
        runtime.time_limit = Duration::from_millis(20);
        assert!(matches!(convert(&runtime, "hang.onnx"), Err(Error::TimedOut(_))));
    });
}

#[test]
fn several_threads_wait_for_their_own_workers() {
    with_runtime("good.so", |runtime| {
        let runtime = &runtime.unwrap();
        std::thread::scope(|scope| {
            for name in ["a.onnx", "refused.onnx"].repeat(8) {
                scope.spawn(move || assert_eq!(convert(runtime, name).is_ok(), name == "a.onnx"));
            }
        });
    });
}

#[test]
fn the_release_is_the_librarys_and_must_be_known() {
    with_runtime("good.so", |runtime| assert_eq!(runtime.unwrap().release(), Release(22)));
    with_runtime("future.so", |runtime| {
        assert!(
            runtime.unwrap_err().to_string().contains("future.so is ONNX Runtime 1.99, but this zooscan has facts")
        );
    });
}

#[test]
fn a_library_that_does_not_load_is_refused_before_any_model() {
    with_runtime("broken.so", |runtime| {
        let message = runtime.unwrap_err().to_string();
        assert!(message.ends_with("broken.so is not a usable ONNX Runtime library (1.17 or later): no OrtGetApiBase"));
    });
}
