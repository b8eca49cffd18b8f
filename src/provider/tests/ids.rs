//! The ids of causes, and what becomes of blockers that were stored without one.

use serde_json::{Value, from_value, json};

use super::*;

fn assessed(probe: &str) -> Assessment {
    provider_set("nnapi", Rules::Provider)
        .assess(&one_node(probe), IfFixed::Optimised(None), crate::catalog::Releases::ALL)
        .remove(0)
}

fn placed(probe: &str) -> Placement {
    assessed(probe).placement(View::AsIs).unwrap().clone()
}

/// A stored placement with these rows of blockers, and no ids.
fn stored(blockers: Value) -> Placement {
    stored_with_ids(blockers, json!([]))
}

fn stored_with_ids(blockers: Value, ids: Value) -> Placement {
    let mut placement = json!(placed("Relu-17 float[4]"));
    placement["blockers"] = blockers;
    placement["blocker_ids"] = ids;
    placement["unchecked"] = json!([["Pad: mode must be constant", 1]]);
    from_value(placement).unwrap()
}

fn beyond(one: &Placement, other: &Placement) -> Vec<String> {
    one.blockers_beyond(other).map(|blocker| blocker.cause().to_owned()).collect()
}

#[test]
fn ids_never_change() {
    let cases = [
        ("Erf-17 float[4]", "Erf/unsupported"),
        ("Relu-17 float[n]", "*/inputs are fixed"),
        ("Pad-17 mode=reflect float[4] int64[2]=1", "Pad/@mode in constant/reflect"),
        ("Gather-17 float[4] int64[2]", "Gather/input1 is constant if input1.type in int64"),
        ("Sub-17 q:uint8[4] q:uint8[4] ->q:uint8", "*/node is float"),
        ("Reshape-17 float[2,4] int64[1]=8", "*/alone"),
    ];
    for (probe, id) in cases {
        let placement = placed(probe);
        assert_eq!(placement.blockers().iter().map(|it| it.id().as_str()).collect::<Vec<_>>(), [id]);
        assert_eq!(json!(placement)["blocker_ids"][0], id);
        assert_eq!(from_value::<Placement>(json!(placement)).unwrap(), placement);
    }
}

#[test]
fn a_reworded_blocker_is_not_new() {
    let now = placed("Gather-17 float[4] int64[2]");
    let with_id = stored_with_ids(json!([["in other words", "other", 1, null]]), json!([now.blockers()[0].id()]));
    let without_id = stored(json!([["Gather: input 1 is not constant when input 1 is int64", "other", 1, null]]));
    for before in [with_id, without_id] {
        assert!(beyond(&now, &before).is_empty() && beyond(&before, &now).is_empty());
    }
}

#[test]
fn another_blocker_is_new_beside_those_without_ids() {
    let before = stored(json!([
        ["Erf: the operator is not supported", "operator", 1, null],
        ["Pad: mode is edge; only constant is supported", "other", 1, null],
    ]));
    assert_eq!(beyond(&before, &placed("Erf-17 float[4]")), ["Pad: mode is edge; only constant is supported"]);
    for probe in ["Cosh-17 float[4]", "Gather-17 float[4] int64[2]", "Relu-17 float[n]"] {
        assert_eq!(beyond(&placed(probe), &before).len(), 1, "{probe}");
    }
    let also_old = stored(json!([["Pad: mode is reflect; only constant is supported", "other", 1, null]]));
    assert_eq!(beyond(&also_old, &before).len(), 1);
}

#[test]
fn a_zoo_is_ranked_by_id_whatever_the_sentences() {
    let zoo = ["Sub-17 q:uint8[4] q:uint8[4] ->q:uint8", "Tanh-17 q:uint8[4] ->q:uint8"].map(assessed);
    let ranked = rank_blockers(&zoo);
    let rows: Vec<_> = ranked.iter().map(|row| (row.cause.sentence(), row.models)).collect();
    assert_eq!(rows, [("quantised operators such as Sub are not supported", 2); View::BOTH.len()]);
    assert_eq!(rank_blockers(zoo.iter().rev()), ranked);
}

#[test]
fn a_nul_in_a_name_does_not_blur_the_id() {
    let reason = Reason::stored("a\0b: the operator is not supported", "");
    assert_eq!((reason.sentence(), reason.id().as_str()), ("a\0b: the operator is not supported", r"a\0b/unsupported"));
}
