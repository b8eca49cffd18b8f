//! Failures and cautions.

use super::*;

fn failure(placement: &Placement) -> &str {
    placement.failure_id().and_then(CauseId::failure).unwrap_or("-")
}

#[test]
fn one_node_models_fail_where_the_real_providers_do() {
    let (mut sets, mut differences) = (Vec::new(), Vec::new());
    for line in cases(include_str!("../../../tests/providers/failures.txt")) {
        if let Some(targets) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            sets = targets.split(' ').map(|target| provider_set(target, Rules::Provider)).collect();
            continue;
        }
        let (probe, expected) = line.split_once(" => ").unwrap();
        for set in &sets {
            let found = placement_of(set, &one_node(probe));
            if failure(&found) != expected || (expected != "-" && found.verdict != Verdict::No) {
                differences.push(format!("{}: {line}: {:?}", set.targets()[0].provider, found.failure()));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn only_a_tensor_that_leaves_the_partition_needs_a_rank() {
    let profile = "[[rule]]\noperators = ['Squeeze', 'ReduceSum']
        [[failure]]\nid = 'edge'\non = 'boundary'\nrequire = ['outputs are ranked']\nsays = '{tensor} of {node}'\nremedy = 'x'";
    let after = |op| format!("input x: float[1,n]; s = Squeeze(x) as q; value y: float[]; y = {op}(s); output y");
    assert_eq!(placement(&custom_set(profile), &after("ReduceSum<keepdims=0>")).failure(), None);
    let split = placement(&custom_set(profile), &after("ReduceMax<keepdims=0>"));
    assert_eq!(split.failure(), Some(r#""s" of Squeeze node "q""#));
    assert!(split.blockers.iter().all(|blocker| blocker.without.unwrap().verdict == Verdict::No));
}

#[test]
fn a_failure_that_cannot_be_decided_is_a_caution() {
    let profile = "[[rule]]\noperators = ['Relu']
        [[failure]]\nid = 'wide'\nrequire = ['input0.sizes <= 8']\nsays = 'it throws'\nremedy = 'x'";
    let found = placement_of(&custom_set(profile), &one_node("Relu-17 float[n]"));
    assert_eq!((found.failure(), found.verdict), (None, Verdict::Yes));
    assert!(found.cautions().any(|caution| caution == "it could not be ruled out that it throws"));
}

#[test]
fn a_verdict_that_rests_on_an_undecided_condition_says_so() {
    let set = custom_set("[[rule]]\noperators = ['Relu']\nrequire = ['input0.sizes <= 8']");
    let doubts =
        |probe| placement_of(&set, &one_node(probe)).cautions.iter().any(|it| it.id().as_str() == "*/undecided");
    assert_eq!(["Relu-17 float[n]", "Relu-17 float[4]"].map(doubts), [true, false]);
}

#[test]
fn xnnpack_fails_on_what_it_cannot_fold_or_find() {
    let conv = |ty: &str| format!("input x: {ty}[1,2,4,4]; const w: {ty}[2,2,1,1]");
    let shared = conv("float") + "; c = Conv(x, w); r = Relu(c); y = Add(c, r); output y";
    assert_eq!(failure(&under("xnnpack@1.24", &shared)), "shared-activation");
    let mended = under("xnnpack", &shared);
    assert_eq!((failure(&mended), mended.supported_nodes), ("-", 1));
    let clipped = |ty| conv(ty) + &format!("; const m: {ty}[]; c = Conv(x, w); y = Clip(c, m); output y");
    assert_eq!(
        ["float16", "float"].map(|ty| failure(&under("xnnpack", &clipped(ty))).to_owned()),
        ["float16-clip", "-"]
    );
    let branches =
        "; input f: bool[]; y = If<then_branch={ t = Conv(x, w); output t }, else_branch={ e = Abs(x); output e }>(f)";
    assert_eq!(failure(&under("xnnpack", &(conv("float") + branches + "; output y"))), "outer-weights");
}

#[test]
fn qnn_gets_no_node_where_it_overlooks_what_a_branch_reads() {
    let text = |read: &str| {
        format!(
            "input x: float[4]; input f: bool[]; first = Tanh(x); a = Relu(first); value b: float[4]
             b = If<then_branch={{ t = Abs({read}); output t }}, else_branch={{ e = Neg(x); output e }}>(f)
             y = Add(a, b); output y"
        )
    };
    let [rejected, put_off, kept] = ["a", "first", "x"].map(|read| under("qnn", &text(read)));
    assert_eq!((failure(&put_off), put_off.partition_sizes()), ("-", &[2, 1][..]));
    assert_eq!((failure(&rejected), rejected.supported_nodes), ("rejected-partitions", 0));
    assert_eq!((failure(&kept), kept.supported_nodes), ("-", 3));
}
