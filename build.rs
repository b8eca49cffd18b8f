//! Generates the decoders for the schemas in `proto/`, without `protoc` or `flatc`, and a digest of the source.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rustc-env=ZOOSCAN_SOURCE_DIGEST={:016x}", digest_of(["proto", "src"])?);
    prost_build::compile_fds(protox::compile(["onnx.proto"], ["proto"])?)?;

    let ort = planus_translation::translate_files(&["proto/ort.fbs"]).ok_or("proto/ort.fbs is not a valid schema")?;
    let generated = Path::new(&std::env::var_os("OUT_DIR").ok_or("cargo has not set OUT_DIR")?).join("ort.rs");
    Ok(std::fs::write(generated, planus_codegen::generate_rust(&ort, false)?)?)
}

/// A history's results are reused only by a build of the same source.
fn digest_of(folders: [&str; 2]) -> Result<u64, Box<dyn Error>> {
    let mut hasher = DefaultHasher::new();
    for folder in folders {
        println!("cargo::rerun-if-changed={folder}");
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                std::fs::read(entry.path())?.hash(&mut hasher);
            }
        }
    }
    Ok(hasher.finish())
}
