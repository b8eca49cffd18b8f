//! Generates the decoders for the schemas in `proto/`, without `protoc` or `flatc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    prost_build::compile_fds(protox::compile(["onnx.proto"], ["proto"])?)?;
    Ok(())
}
