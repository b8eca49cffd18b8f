//! Generates the decoders for the schemas in `proto/`, without `protoc` or `flatc`.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    prost_build::compile_fds(protox::compile(["onnx.proto"], ["proto"])?)?;

    let ort = planus_translation::translate_files(&["proto/ort.fbs"]).ok_or("proto/ort.fbs is not a valid schema")?;
    let generated = Path::new(&std::env::var_os("OUT_DIR").ok_or("cargo has not set OUT_DIR")?).join("ort.rs");
    Ok(std::fs::write(generated, planus_codegen::generate_rust(&ort, false)?)?)
}
