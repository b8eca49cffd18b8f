//! Operators that only move elements about.

use smallvec::SmallVec;

use super::{Evaluation, Number, Operand};
use crate::catalog::Op;
use crate::infer::ops::indexing::slice_extent;
use crate::infer::shape::position;
use crate::ir::{Data, Ints};

/// How far apart the neighbours along each axis are.
fn strides(extents: &[usize]) -> Ints {
    (1..=extents.len()).map(|inner| extents[inner..].iter().product::<usize>() as i64).collect()
}

impl<'a> Evaluation<'_, 'a> {
    /// A list that older versions take as an attribute and newer ones as an input. Empty if there is neither.
    pub(super) fn ints_from(&self, attr: &str, input: usize) -> Option<Ints> {
        match self.model.input(self.id, input) {
            Some(list) => self.model.ints(list),
            None => Some(self.node.ints(attr).unwrap_or_default().into()),
        }
    }

    fn axis(&self, rank: usize) -> Option<usize> {
        position(self.node.int("axis").unwrap_or(0), rank)
    }

    /// The output is the input read from `start` on, with these steps along the output's axes.
    fn view(&self, input: &Operand, start: i64, steps: &[i64]) -> Option<Data<'a>> {
        self.collect(|mut index| {
            let mut source = start;
            for (&extent, &step) in self.extents.iter().zip(steps).rev() {
                source += (index % extent) as i64 * step;
                index /= extent;
            }
            usize::try_from(source).map_or(Number::UNKNOWN, |source| input.at(source))
        })
    }

    pub(super) fn spread(&self) -> Option<Data<'a>> {
        let input = self.operand(0)?;
        self.collect(|index| input.spread(&self.extents, index))
    }

    pub(super) fn concat(&self) -> Option<Data<'a>> {
        let (parts, axis) = (self.operands()?, self.axis(self.extents.len())?);
        let rows: usize = self.extents[..axis].iter().product();
        let mut elements = (0..rows).flat_map(|row| {
            parts.iter().flat_map(move |part| {
                let width = part.len() / rows;
                (row * width..(row + 1) * width).map(|index| part.at(index))
            })
        });
        self.collect(|_| elements.next().unwrap_or(Number::UNKNOWN))
    }

    pub(super) fn split(&self) -> Option<Data<'a>> {
        let input = self.operand(0).filter(|input| self.node.outputs.len() <= input.len())?;
        let (axis, steps) = (self.axis(input.extents.len())?, strides(&input.extents));
        let size = |part: &Option<_>| self.model.shape((*part)?)?.get(axis)?.known();
        let start =
            self.node.outputs[..self.output].iter().try_fold(0_i64, |sum, part| sum.checked_add(size(part)?))?;
        (start <= input.extents[axis] as i64).then(|| self.view(&input, start * steps[axis], &steps))?
    }

    pub(super) fn gather(&self) -> Option<Data<'a>> {
        let (data, indices) = (self.operand(0)?, self.operand(1)?);
        let axis = self.axis(data.extents.len())?;
        let (length, inner) = (data.extents[axis], data.extents[axis + 1..].iter().product::<usize>().max(1));
        let count = indices.len().max(1);
        self.collect(|index| {
            let chosen = indices.at(index / inner % count).known().and_then(|chosen| position(chosen, length));
            chosen.map_or(Number::UNKNOWN, |chosen| {
                data.at((index / inner / count * length + chosen) * inner + index % inner)
            })
        })
    }

    pub(super) fn slice(&self) -> Option<Data<'a>> {
        let input = self.operand(0)?;
        let (starts, ends) = (self.ints_from("starts", 1)?, self.ints_from("ends", 2)?);
        let (axes, given_steps) = (self.ints_from("axes", 3)?, self.ints_from("steps", 4)?);
        let strides = strides(&input.extents);
        let (mut start, mut steps) = (0, strides.clone());
        for (index, (&first, &end)) in starts.iter().zip(&ends).enumerate() {
            let axis = position(axes.get(index).copied().unwrap_or(index as i64), strides.len())?;
            let (size, step) = (input.extents[axis] as i64, given_steps.get(index).copied().unwrap_or(1));
            start += slice_extent(size, first, end, step)?.0 * strides[axis];
            steps[axis] = step.clamp(-size, size) * strides[axis];
        }
        self.view(&input, start, &steps)
    }

    pub(super) fn transpose(&self) -> Option<Data<'a>> {
        let input = self.operand(0)?;
        let strides = strides(&input.extents);
        let steps: Option<Ints> = match self.node.ints("perm") {
            Some(perm) => perm.iter().map(|&axis| Some(strides[position(axis, strides.len())?])).collect(),
            None => Some(strides.iter().rev().copied().collect()),
        };
        self.view(&input, 0, &steps?)
    }

    /// Only a list, padded with a constant.
    pub(super) fn pad(&self) -> Option<Data<'a>> {
        let input = self.operand(0).filter(|_| self.node.string("mode").is_none_or(|mode| mode == b"constant"))?;
        let ([before, _], 1) = (&self.ints_from("pads", 1)?[..], input.extents.len()) else { return None };
        let filler = match self.model.input(self.id, 2) {
            Some(_) => self.operand(2)?.at(0),
            None => Number::Float(self.node.float("value").unwrap_or(0.0).into()),
        };
        self.collect(|index| {
            let source = usize::try_from((index as i64).saturating_sub(*before)).ok();
            source.filter(|&source| source < input.len()).map_or(filler, |source| input.at(source))
        })
    }

    /// Only into a list, replacing elements.
    pub(super) fn scatter(&self) -> Option<Data<'a>> {
        let replaces = self.node.string("reduction").is_none_or(|reduction| reduction == b"none");
        let (data, indices, updates) = (self.operand(0)?, self.operand(1)?, self.operand(2)?);
        let fits = self.node.op != Op::ScatterND || indices.extents.last() == Some(&1);
        let mut elements: SmallVec<[Number; 8]> = (0..data.len()).map(|index| data.at(index)).collect();
        (replaces && fits && data.extents.len() == 1).then_some(())?;
        for update in 0..indices.len() {
            elements[position(indices.at(update).known()?, data.len())?] = updates.at(update);
        }
        self.collect(|index| elements.get(index).copied().unwrap_or(Number::UNKNOWN))
    }

    /// Only of a list.
    pub(super) fn non_zero(&self) -> Option<Data<'a>> {
        let input = self.operand(0).filter(|input| input.extents.len() == 1)?;
        let truths: Option<Vec<bool>> = (0..input.len()).map(|index| input.at(index).truth()).collect();
        let mut found = (0..).zip(truths?).filter(|&(_, truth)| truth);
        self.collect(|_| found.next().map_or(Number::UNKNOWN, |(index, _)| Number::of(index)))
    }
}
