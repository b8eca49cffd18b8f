//! Zoos in archives. URLs need servers, and are tested in `tests/external/`.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use tar::{EntryType, Header};

use crate::harness::Scratch;
use crate::onnx_text;

const WEIGHT_BYTES: usize = 300_000;

/// The shape lies between two weights.
fn model(op: &str) -> Vec<u8> {
    let mut model = onnx_text::parse(&format!(
        "input x: float[6]; const v: uint8[{WEIGHT_BYTES}]; const s: int64[2] = {{2,3}}; const w: uint8[{WEIGHT_BYTES}]
         a = Reshape(x, s); b = {op}(a); c = Concat<axis=0>(v, w); output b; output c"
    ));
    for index in [0, 2] {
        model.graph.as_mut().unwrap().initializer[index].raw_data = Some(vec![7; WEIGHT_BYTES]);
    }
    model.encode_to_vec()
}

fn files() -> Vec<(String, Vec<u8>)> {
    let read = |path: &str| std::fs::read(path).unwrap();
    vec![
        ("a.onnx".into(), model("Relu")),
        (format!("{}/b.onnx", "long".repeat(40)), model("Tanh")),
        ("sub/._c.ort".into(), b"attributes".into()),
        ("sub/c.ort".into(), read("tests/fixtures/ort/fused.ort")),
        ("sub/bert.onnx".into(), read("tests/zoo/text/bert.onnx")),
        ("sub/bert.onnx.data".into(), b"too short".into()),
        (".git/d.onnx".into(), b"no model".into()),
    ]
}

fn tar(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

fn zip(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("tests/fixtures/archives/{name}")).unwrap()
}

fn paths(scratch: &Scratch) -> Vec<String> {
    scratch.read("out/models.csv").lines().skip(1).map(|row| row.split(',').next().unwrap().to_owned()).collect()
}

#[test]
fn an_archive_gives_the_outputs_of_its_folder() {
    let (scratch, files) = (Scratch::new(), files());
    files.iter().for_each(|(name, bytes)| _ = scratch.write(&format!("zoo/{name}"), bytes));
    scratch.run("scan zoo --out folder").exits(0);
    let plain = tar(&files);
    // As parallel compressors and BSD's tar write it.
    let in_parts = [gzip(&plain[..1000]), gzip(&plain[1000..]), vec![0; 100]].concat();
    for (name, bytes) in [("a.zip", zip(&files)), ("a.TAR.GZ", gzip(&plain)), ("a.tgz", in_parts), ("a.tar", plain)] {
        scratch.write(name, bytes).run(&format!("scan {name} --out out")).exits(0);
        scratch.assert_same_outputs("folder", "out", &[]);
        scratch.run(&format!("inspect {name}/a.onnx")).exits(0).prints("float[2,3]");
    }
}

#[test]
fn a_side_files_path_may_leave_its_folder_in_an_archive_if_it_comes_back() {
    let scratch = Scratch::new();
    let model = |folder: &str| {
        let weight = format!(r#"const w: float[4] = external "../{folder}/w.bin""#);
        onnx_text::parse(&format!("ir 8; input x: float[4]; {weight}; y = Add(x, w); output y")).encode_to_vec()
    };
    let files = [
        ("in/away.onnx", model("other")),
        ("in/back.onnx", model("in")),
        ("in/w.bin", vec![0; 16]),
        ("other/w.bin", vec![0; 16]),
    ];
    scratch.write("a.tar", tar(&files.map(|(name, bytes)| (name.to_owned(), bytes))));
    scratch.run("scan a.tar --out out").exits(0);
    let table = scratch.read("out/releases.csv");
    let answers = table.lines().skip(1).map(|row| row.split(',').nth(2).unwrap());
    assert_eq!(Vec::from_iter(answers), ["no", "yes"], "{table}");
}

#[test]
fn archives_in_folders_are_searched_on_request() {
    let scratch = Scratch::new();
    let nested = tar(&[("inner.zip".into(), fixture("pack.zip")), ("m.onnx".into(), model("Abs"))]);
    scratch
        .write("zoo/a.zip", fixture("pack.zip"))
        .write("zoo/b.tgz", fixture("pack.tar.gz"))
        .write("zoo/c.tar", nested);
    scratch.run("scan zoo --out out").exits(2).complains("3 archives (use --archives)");
    scratch.run("scan zoo zoo/c.tar --out out").exits(0).complains("2 archives (use --archives)");
    assert_eq!(paths(&scratch), ["c.tar/m.onnx"]);
    let scan = "scan zoo --archives --exclude *.tar --exclude sub --history h.db --out";
    scratch.run(&format!("{scan} out")).exits(0);
    assert_eq!(paths(&scratch), ["a.zip/net.onnx", "a.zip/stored.onnx", "b.tgz/net.onnx", "b.tgz/stored.onnx"]);
    scratch.write("zoo/b.tgz", fixture("pack.tar")).run(&format!("{scan} out")).exits(0).prints("2 reused");

    scratch.run("scan zoo --archives --out whole").exits(0).complains("1 archive that cannot be searched");
    for index in 1..=5 {
        scratch.run(&format!("scan zoo --archives --shard {index}/5 --out s{index}")).exits(0);
    }
    scratch.run("merge s1 s2 s3 s4 s5 --out out").exits(0);
    assert_eq!(scratch.read("out/models.csv"), scratch.read("whole/models.csv"));
    scratch.write("night.toml", "sources = 'zoo'\narchives = true\n[outputs]\nfolder = 'out'");
    scratch.run("run night.toml").exits(0).prints("7 models");
}

#[test]
fn a_damaged_archive_or_member_is_a_failure_with_its_cause() {
    let header = |kind, size| {
        let mut header = Header::new_gnu();
        header.set_path("m.onnx").unwrap();
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_cksum();
        [header.as_bytes(), &vec![0; 2 << 20][..]].concat()
    };
    let in_directory = |field: usize, value: u8| {
        let mut archive = fixture("pack.zip");
        let first = archive.windows(4).position(|start| start == b"PK\x01\x02").unwrap();
        archive[first + field] ^= value;
        archive
    };
    let scratch = Scratch::new();
    scratch.write("zoo/good.onnx", model("Abs"));
    for (bytes, cause) in [
        (fixture("pack.tar")[..1024].to_vec(), "a.zip: cannot read the file: the archive ends too soon"),
        (vec![b'x'; 2000], "it is no archive"),
        (gzip(&header(EntryType::Regular, 1 << 40)), "unpacks to more than 64 GB"),
        (header(EntryType::GNULongName, 1 << 40), "longer than 1 MB"),
        (header(EntryType::Symlink, 0), "a.zip/m.onnx: cannot read the file: it is a link to no file"),
        (in_directory(8, 1), "a.zip/net.onnx: cannot read the file: it is encrypted"),
        (in_directory(10, 4), "but not by deflate"),
        (in_directory(16, 1), "a.zip/net.onnx: cannot read the file: its checksum in the archive is wrong"),
    ] {
        scratch.write("zoo/a.zip", bytes).run("scan zoo --archives --out out").exits(1).complains(cause);
        assert!(scratch.read("out/required_operators.config").starts_with("# INCOMPLETE"));
    }
}

#[test]
fn an_archive_is_no_output_and_gives_no_weights() {
    let scratch = Scratch::new();
    scratch.write("a.zip", fixture("pack.zip"));
    scratch.write("b.zip", fixture("pack.zip")).run("config create b.zip a.zip").exits(2).complains("not a config");
    scratch.run("config why Relu a.zip --output a.zip").exits(2).complains("input");
    scratch.run("scan a.zip --out s3://models/report").exits(2).complains("writes only to a disk");
    scratch.run("scan a.zip --out out --runtime .").exits(2).complains("needs the weights");
    assert_eq!(std::fs::read(scratch.path("a.zip")).unwrap(), fixture("pack.zip"));
}
