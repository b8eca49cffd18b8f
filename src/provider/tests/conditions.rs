//! The built-in profiles, node by node.

use super::*;

#[test]
fn qnn_and_webgpu_answer_as_the_real_providers_did() {
    let sets = [provider_set("qnn", Rules::Provider), provider_set("webgpu", Rules::Provider)];
    let mut differences = Vec::new();
    for line in cases(include_str!("../../../tests/providers/probes.txt")) {
        let words: Vec<_> = line.split_whitespace().collect();
        let (answers, probe) = words.split_at(sets.len());
        let model = one_node(&probe.join(" "));
        for (set, &answer) in sets.iter().zip(answers).filter(|(_, answer)| **answer != "-") {
            let reason = fallback(set, &model);
            if answer != if reason.is_none() { "yes" } else { "no" } {
                differences.push(format!("{}: {line}: {reason:?}", set.targets()[0].provider));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn marks_spare_only_conditions_that_are_met() {
    let profiles = profile::ids().map(|id| Profile::find(id).unwrap());
    let rules = profiles.iter().flat_map(|profile| &profile.rules).flat_map(|rule| &rule.require).map(|it| &**it);
    let hazards = profiles.iter().flat_map(|profile| &profile.hazards).flat_map(|hazard| &hazard.require);
    let tight = ["tensors.bytes <= 95", "inputs.rank not in 2", "output0.rank >= 3 if input1.rank <= 1", "opset <= 12"];
    let tight = tight.map(|text| condition::Condition::try_from(text.to_owned()).unwrap());
    let (conditions, mut spared) = (Vec::from_iter(rules.chain(hazards).chain(&tight)), 0);
    for line in cases(include_str!("../../../tests/providers/probes.txt")).step_by(3) {
        let model = one_node(&Vec::from_iter(line.split_whitespace().skip(2)).join(" "));
        let flat = flat_graph::FlatGraph::new(&model);
        let (operands, middles) = flat.seen(true);
        for (position, &class) in operands.class_of().iter().enumerate() {
            let site = site::Site::new(&flat, operands, position, units::is_middle(middles, position));
            for condition in conditions.iter().filter(|it| !it.is_in_doubt(&operands.classes()[class as usize].marks)) {
                let finding = site.check(condition);
                let is_met = matches!(finding, evaluate::Finding::Holds | evaluate::Finding::Moot);
                assert!(is_met, "{line}: {} is {finding:?}", condition.text);
                spared += 1;
            }
        }
    }
    assert!(spared > conditions.len());
}

#[test]
fn refusals_have_their_reasons() {
    let mut sets = Vec::new();
    let mut differences = Vec::new();
    for line in cases(include_str!("../../../tests/providers/reasons.txt")) {
        if let Some(targets) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            sets = targets.split(' ').map(|target| provider_set(target, Rules::Provider)).collect();
            continue;
        }
        let (probe, expected) = line.split_once(" => ").unwrap();
        let model = one_node(probe);
        for set in &sets {
            let reason = fallback(set, &model).unwrap_or_else(|| "taken".to_owned());
            if reason != expected {
                differences.push(format!("{}: {probe} => {reason}", set.targets()[0].provider));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn reason(target: &str, text: &str) -> Option<String> {
    fallback(&provider_set(target, Rules::Provider), &model(text))
}

#[test]
fn qnn_takes_erf_only_inside_gelu() {
    let start = "input x: float[1,4]; const k: float[] = {1}; d = Div(x, k); e = Erf(d) as probe; a = Add(e, k)";
    assert_eq!(reason("qnn", &format!("{start}; m = Mul(x, a); y = Mul(m, k); output y")), None);
    assert_eq!(reason("qnn", &format!("{start}; h = Mul(x, k); y = Mul(h, a); output y")), None);
    let refused = reason("qnn", &format!("{start}; y = Mul(a, k); output y")).unwrap();
    assert_eq!(refused, "Erf: the node is not part of an unquantised Gelu pattern");
}

#[test]
fn qnn_takes_dynamic_quantisation_as_a_whole() {
    let product = |weights: &str| {
        let text = format!(
            "input x: float[2,4]; {weights} w: uint8[4,4]; const ws: float[]; const wz: uint8[]
             q, s, z = DynamicQuantizeLinear(x); i = MatMulInteger(q, w, z, wz); f = Cast<to=1>(i)
             both = Mul(s, ws); y = Mul(f, both); output y"
        );
        placement(&provider_set("qnn", Rules::Provider), &text).supported_nodes
    };
    assert_eq!((product("const"), product("input")), (5, 3));
}

#[test]
fn a_refused_unit_takes_its_quantisers_with_it() {
    let nnapi = provider_set("nnapi", Rules::Provider);
    let supported = |probe| {
        nnapi.assess(&one_node(probe), IfFixed::Optimised(None), crate::catalog::Releases::ALL)[0]
            .as_is
            .clone()
            .unwrap()
            .supported_nodes
    };
    assert_eq!(supported("MatMul-17 q:uint8[3,4] q:uint8[4,4]=1 ->q:uint8"), 4);
    assert_eq!(supported("MatMul-17 q:uint8[1,3,4] q:uint8[4,4]=1 ->q:uint8"), 0);
    // Without a QuantizeLinear after it, the operator is no unit and runs on floats.
    assert_eq!(supported("Sub-17 q:uint8[3,4] q:uint8[3,4]"), 3);
}

#[test]
fn qnn_dequantises_nothing_that_it_refused_as_plain_integers() {
    let text = "input i: int64[2]; const table: uint8[8,4]; const s: float[]; rows = Gather(table, i)
                f = DequantizeLinear(rows, s) as probe; y = Relu(f); output y";
    assert!(reason("qnn", text).unwrap().starts_with("Gather: input 0 is uint8"));
}

#[test]
fn xnnpack_takes_an_activation_only_with_its_convolution() {
    let text = |role: &str| {
        format!("input x: float[1,2,4,4]; {role} w: float[2,2,1,1]; c = Conv(x, w); y = Relu(c) as probe; output y")
    };
    assert_eq!(reason("xnnpack", &text("const")), None);
    let blockers = placement(&provider_set("xnnpack", Rules::Provider), &text("input")).blockers;
    assert_eq!((blockers.len(), blockers[0].cause()), (1, "Conv: input 1 must be constant, as must input 2"));
    assert_eq!(blockers[0].without.unwrap().supported_nodes, 2);
}

#[test]
fn nnapi_stops_at_non_max_suppression() {
    let text = "input b: float[1,4,4]; input s: float[1,1,4]; i = NonMaxSuppression(b, s); value f: float[2,3]
                f = Cast<to=1>(i); y = Relu(f) as probe; output y";
    assert_eq!(reason("nnapi", text).unwrap(), "the provider takes nothing from NonMaxSuppression on");
}

#[test]
fn what_cannot_be_decided_is_taken_and_listed() {
    let text = "input x: float[1,1,4,4]; const p: int64[8] = external \"w.bin\"; y = Pad(x, p); output y";
    let found = placement(&provider_set("nnapi", Rules::Provider), text);
    assert_eq!(found.supported_nodes, 1);
    assert_eq!(unchecked(&found), [("Pad/input1.values >= 0", "Pad: a value of input 1 must be at least 0", 1)]);
}

#[test]
fn the_checker_goes_by_operator_shape_and_rank_alone() {
    let coreml = provider_set("coreml-neuralnetwork", Rules::Checker);
    let cases = [
        ("Conv-17 float[1,2,4,4,4] float[2,2,1,1,1]", None),
        ("Resize-17 float[1,1,4,4] _ float[4]=1,1,2,2", None),
        ("Add-17 float[2] float[1,1,1,1,1,2]=1", None),
        ("Relu-17 float[n,4]", Some("an input has a dynamic shape")),
        ("Relu-17 float[0,4]", Some("an input has a dynamic shape")),
        ("Relu-17 float[1,1,1,1,1,1]", Some("the rank of an input is 6; at most 5 is supported")),
        ("ReduceMean-17 float[4]", Some("ReduceMean: the operator is not supported")),
    ];
    for (probe, expected) in cases {
        assert_eq!(fallback(&coreml, &one_node(probe)).as_deref(), expected, "{probe}");
    }
}

#[test]
fn a_constant_is_read_once_however_many_nodes_share_it() {
    let pads: String = (0..500).map(|node| format!("v{} = Pad(v{node}, p)\n", node + 1)).collect();
    let zeros = ["0"; 1000].join(",");
    let model = testing::model(&format!("input v0: float[1,1,4,4]; const p: int64[1000] = {{{zeros}}}\n{pads}"));
    let set = custom_set("[[rule]]\noperators = ['Pad']\nrequire = ['input1.values >= 1']");
    let before = model.arena.allocated_bytes();
    assert_eq!(
        set.assess(&model, IfFixed::Optimised(None), crate::catalog::Releases::ALL)[0]
            .as_is
            .as_ref()
            .unwrap()
            .refused
            .other,
        500
    );
    // The arena grows by doubling; a reading for each node would take 8 MB.
    assert!(model.arena.allocated_bytes() < 4 * before + 100_000);
}
