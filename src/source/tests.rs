//! What is fetched of a model, and in how many reads.

use std::cell::Cell;
use std::io;

use prost::Message as _;

use super::LEAST_HOLE_BYTES;
use super::fetched::Fetched;
use super::read_at::ReadAt;
use crate::testing::onnx_text;

const MARK: u8 = 0xee;
const WEIGHT_BYTES: usize = 32 * LEAST_HOLE_BYTES;

struct Counted<'b>(&'b [u8], Cell<usize>);

impl ReadAt for Counted<'_> {
    fn read_at(&self, start: usize, into: &mut [u8]) -> io::Result<()> {
        self.1.set(self.1.get() + 1);
        self.0.read_at(start, into)
    }
}

/// How many bytes were not read, all of which must be [`MARK`], and the number of reads.
fn unread(file: &[u8]) -> (usize, usize) {
    let storage = Counted(file, Cell::new(0));
    let skeleton = Fetched::read(&storage, 0..file.len(), &mut |_| {}).unwrap().skeleton().unwrap();
    let holes = file.iter().zip(skeleton.bytes()).filter(|(real, seen)| real != seen);
    (holes.inspect(|&pair| assert_eq!(pair, (&MARK, &0))).count(), storage.1.get())
}

#[test]
fn only_initializers_and_constants_have_holes() {
    let with_tensor = |op: &str, domain: &str, is_text: bool| {
        let mut model = onnx_text::parse(&format!("k = {op}<value=uint8[1]>(); output k"));
        let node = &mut model.graph.as_mut().unwrap().node[0];
        node.domain = Some(domain.into());
        let (tensor, elements) = (node.attribute[0].t.as_mut().unwrap(), vec![MARK; WEIGHT_BYTES]);
        if is_text {
            tensor.string_data = vec![elements]
        } else {
            tensor.raw_data = Some(elements)
        }
        unread(&model.encode_to_vec()).0
    };
    assert!(with_tensor("Constant", "", false) > WEIGHT_BYTES * 9 / 10);
    assert_eq!(with_tensor("Constant", "", true), 0);
    assert_eq!(with_tensor("Constant", "com.example", false), 0);
    assert_eq!(with_tensor("TreeEnsemble", "", false), 0);
}

#[test]
fn a_weight_costs_one_read_and_a_long_graph_few() {
    let mut model = onnx_text::parse("const w: uint8[1]; k = Relu(w); output k");
    let graph = model.graph.as_mut().unwrap();
    graph.initializer[0].raw_data = Some(vec![MARK; WEIGHT_BYTES]);
    graph.initializer = vec![graph.initializer[0].clone(); 3];
    let (bytes, reads) = unread(&model.encode_to_vec());
    assert!(bytes > 2 * WEIGHT_BYTES && reads == 4, "{bytes} bytes were left, after {reads} reads");

    let graph = model.graph.as_mut().unwrap();
    graph.initializer.clear();
    graph.node[0].name = Some(vec![b'n'; 1000]);
    graph.node = vec![graph.node[0].clone(); 4000];
    assert_eq!(unread(&model.encode_to_vec()), (0, 12));
}
