//! A draft that has been judged, and the rewrites that are worth trying on it.

use std::cell::OnceCell;

use super::draft::{Draft, Edit};
use super::rules::{Fidelity, RULES, Rule, Trigger};
use super::site::{Site, Why, require};
use super::standing::{Judge, Standing, causes};
use crate::catalog::Op::{self, *};
use crate::error::Error;
use crate::ir::{Model, NodeId};
use crate::model::Trial;

pub(super) struct Judged<'a> {
    pub draft: Draft<'a>,
    pub trial: Trial<'a>,
    pub standing: Standing,
    derived: OnceCell<Model<'a>>,
    /// By [`NodeId::index`]: see [`sensitive`].
    sensitive: OnceCell<Vec<bool>>,
}

/// A rewrite whose trigger holds for a node.
pub(super) struct Candidate<'j> {
    pub node: NodeId,
    /// Its index in [`RULES`].
    pub rule: usize,
    pub causes: Vec<&'j str>,
}

impl<'a> Judged<'a> {
    pub fn new(draft: Draft<'a>, judge: &Judge) -> Result<Self, Error> {
        let (trial, standing) = judge.try_out(&draft.model)?;
        Ok(Self { draft, trial, standing, derived: OnceCell::new(), sensitive: OnceCell::new() })
    }

    pub fn derived(&self) -> &Model<'a> {
        self.derived.get_or_init(|| self.draft.derived(false))
    }

    /// By node, and for each node in the order of [`RULES`].
    pub fn candidates(&self) -> Vec<Candidate<'_>> {
        let (model, mut found) = (&self.draft.model, Vec::new());
        let mut all_causes = causes(model, &self.trial);
        for node in model.all_nodes().filter(|&node| model[node].op != Constant && !self.trial.placements.is_empty()) {
            let causes = all_causes.remove(&node).unwrap_or_default();
            for (index, rule) in RULES.iter().enumerate().filter(|(_, rule)| rule.is_for(model[node].op)) {
                if matches!(rule.trigger, Trigger::Always) || causes.iter().any(|cause| rule.answers(cause)) {
                    found.push(Candidate { node, rule: index, causes: causes.clone() });
                }
            }
        }
        found
    }

    /// What a rewrite would do to a node, or why it may not.
    pub fn edit(&self, node: NodeId, rule: &Rule, approximates: bool) -> Result<Edit<'a>, Why> {
        let (model, optimised) = (self.derived(), &self.trial.placements[0].model);
        let edit = Edit::find(Site::new(model, optimised, node, model.opset()), &rule.find)?;
        require(!(edit.adds_nodes() && is_quantised(model, node)), "its parts would not be a quantised unit")?;
        match rule.fidelity {
            _ if approximates => {}
            Fidelity::Same => {}
            Fidelity::Rounding => require(
                !self.sensitive.get_or_init(|| sensitive(model))[node.index()],
                "other rounding could change a later quantisation or ranking; --approximate allows that",
            )?,
            Fidelity::Approximate => return Err("it is not exact; --approximate allows it"),
        }
        Ok(edit)
    }
}

/// Whether a node lies between DequantizeLinear and QuantizeLinear, so that the runtime may run it on integers.
fn is_quantised(model: &Model, node: NodeId) -> bool {
    let source = model.source(node, 0).map(|source| model[source].op);
    let readers = || model[node].results().flat_map(|result| model.uses(result)).map(|reader| model[reader.node].op);
    matches!(source, Some(DequantizeLinear | MsDequantizeLinear))
        && readers().any(|op| matches!(op, QuantizeLinear | MsQuantizeLinear))
}

/// The nodes whose results reach an operator that can turn a difference in the last bit into a large one.
fn sensitive(model: &Model) -> Vec<bool> {
    const AMPLIFIERS: [Op; 7] = [
        QuantizeLinear,
        MsQuantizeLinear,
        DynamicQuantizeLinear,
        MsDynamicQuantizeMatMul,
        MsDynamicQuantizeLSTM,
        TopK,
        NonMaxSuppression,
    ];
    const QUANTISES_INPUT: i64 = 4;
    let amplifies = |&id: &NodeId| {
        let node = &model[id];
        let quantises = node.op == MsMatMulNBits && node.int("accuracy_level") == Some(QUANTISES_INPUT);
        node.alive && (AMPLIFIERS.contains(&node.op) || quantises)
    };
    let mut pending: Vec<_> = (0..model.node_limit()).map(NodeId::at).filter(amplifies).collect();
    let mut reached = vec![false; model.node_limit()];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reached[node.index()], true) && !matches!(model[node].op, Shape | Size) {
            pending.extend(model.operands(node).filter_map(|operand| model[operand].producer));
            pending.extend(model[model[node].graph].parent);
            model[node].nested().for_each(|graph| pending.extend(model[graph].nodes()));
        }
    }
    reached
}
