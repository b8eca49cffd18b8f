//! Which versions each operator has, by the checkout's own ONNX headers and contrib kernels.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bumpalo::Bump;

use super::checkout::read;
use super::cpp::{Expr, Source};
use super::error::Error;
use super::finding::Unresolved;
use super::onnx_versions::{DEPRECATED, LATE, ML, ONNX, RELEASES};
use crate::catalog::Domain;

const ML_DOMAIN: &str = Domain::Ml.name();
const SUBMODULE: &str = "cmake/external/onnx";
const DEPENDENCIES: &str = "cmake/deps.txt";
const HEADERS: [&str; 2] = ["onnx/defs/operator_sets.h", "onnx/defs/operator_sets_ml.h"];
const CONTRIB_KERNELS: [&str; 2] =
    ["onnxruntime/contrib_ops/cpu/cpu_contrib_kernels.cc", "onnxruntime/contrib_ops/cuda/cuda_contrib_kernels.cc"];

/// The versions of every operator, by domain and name.
#[derive(Default)]
pub(super) struct Versions {
    known: BTreeMap<(String, String), BTreeSet<u32>>,
    /// Where the standard operators' versions came from, in words.
    pub source: String,
    /// What the user should know about the sources that were absent.
    pub notes: Vec<String>,
    pub unresolved: Vec<Unresolved>,
}

impl Versions {
    pub fn of_checkout(ort_root: &Path, onnx_root: Option<&Path>) -> Result<Self, Error> {
        let mut versions = Self::default();
        let submodule = ort_root.join(SUBMODULE);
        match onnx_root.or(Some(&submodule).filter(|root| root.join(HEADERS[0]).exists()).map(|root| root.as_path())) {
            Some(root) => versions.add_headers(root)?,
            None => versions.add_catalog(&ort_root.join(DEPENDENCIES))?,
        }
        for file in CONTRIB_KERNELS {
            let path = ort_root.join(file);
            if path.exists() {
                versions.add_registrations(file, &read(&path)?);
            } else {
                versions.notes.push(format!("{file} is absent, so the operators that only it registers are unknown"));
            }
        }
        Ok(versions)
    }

    pub fn of(&self, domain: &str, operator: &str) -> Option<&BTreeSet<u32>> {
        self.known.get(&(domain.to_owned(), operator.to_owned()))
    }

    fn add(&mut self, domain: &str, operator: &str, version: u32) {
        self.known.entry((spelt_out(domain).to_owned(), operator.to_owned())).or_default().insert(version);
    }

    fn add_headers(&mut self, root: &Path) -> Result<(), Error> {
        for path in HEADERS.map(|header| root.join(header)) {
            let known = self.known.len();
            if path.exists() {
                self.add_registrations(&path.display().to_string(), &read(&path)?);
            }
            if self.known.len() == known {
                return Err(Error::NoSchemas { path });
            }
        }
        self.source = format!("the ONNX headers in {}", root.display());
        Ok(())
    }

    fn add_catalog(&mut self, dependencies: &Path) -> Result<(), Error> {
        let text = if dependencies.exists() { read(dependencies)? } else { String::new() };
        let (name, release) = onnx_release(&text).ok_or_else(|| Error::NoRelease { path: dependencies.to_owned() })?;
        let row = RELEASES.iter().find(|(known, ..)| *known == release);
        let &(_, standard, ml) = row.ok_or_else(|| Error::UnknownRelease { release: name.to_owned() })?;
        for (domain, operators, newest) in [("", ONNX, standard), (ML_DOMAIN, ML, ml)] {
            for (operator, versions) in operators {
                let is_later =
                    |version| LATE.iter().any(|late| (late.0, late.1) == (*operator, version) && late.2 > release);
                for &version in versions.iter().filter(|&&version| version <= newest && !is_later(version)) {
                    self.add(domain, operator, version);
                }
            }
        }
        self.source = format!("zooscan's catalog for ONNX {name}");
        self.notes.push(format!("{SUBMODULE} has no headers; using {}, which {DEPENDENCIES} names", self.source));
        Ok(())
    }

    /// Reads the class names by which ONNX declares schemas and ONNX Runtime declares kernels.
    pub fn add_registrations(&mut self, file: &str, text: &str) {
        let arena = Bump::new();
        let source = Source::read(text, Vec::new(), &arena);
        let code = source.compiled;
        self.unresolved.extend(Unresolved::abandoned_macro(file, &source));
        for (at, token) in code.tokens.iter().enumerate() {
            let is_schema = token.text == "ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME";
            let is_kernel = token.text.starts_with("ONNX_OPERATOR_") && token.text.ends_with("KERNEL_CLASS_NAME");
            let Some(inside) = code.group(at + 1, "(").filter(|_| is_schema || is_kernel) else { continue };
            let registration = if is_schema { schema(inside) } else { kernel(&source, inside) };
            match registration {
                Some((domain, operator, version)) => self.add(domain, operator, version),
                None => {
                    let reason = format!("the registration {} has no constant domain and version", inside.quoted());
                    self.unresolved.push(Unresolved::new(file, token.line, reason));
                }
            }
        }
    }
}

/// A withdrawn version runs nowhere, so no list misses it.
pub(super) fn is_deprecated(operator: &str, version: u32) -> bool {
    DEPRECATED.contains(&(operator, version))
}

/// `Onnx, 13, Relu`
fn schema(arguments: Expr<'_>) -> Option<(&str, &str, u32)> {
    let [domain, version, operator] = arguments.items()[..] else { return None };
    let (_, domain) = [("Onnx", ""), ("OnnxML", ML_DOMAIN)].into_iter().find(|(name, _)| *name == domain.text(0))?;
    Some((domain, operator.text(0), version.number(0)?))
}

/// `provider, domain, first version, ..., Name`, with a last version and types in between.
fn kernel<'a>(source: &'a Source<'a>, arguments: Expr<'a>) -> Option<(&'a str, &'a str, u32)> {
    let [_, domain, version, .., operator] = arguments.items()[..] else { return None };
    Some((source.value(domain).text()?, operator.text(0), source.value(version).number()?))
}

/// The release in a line such as `onnx;https://host/archive/refs/tags/v1.16.1.zip;hash`, as written and as numbers.
fn onnx_release(dependencies: &str) -> Option<(&str, (u32, u32))> {
    let address = dependencies.lines().find_map(|line| line.trim().strip_prefix("onnx;"))?.split(';').next()?;
    let archive = address.trim().rsplit('/').next()?;
    let name =
        archive.trim_start_matches(|c: char| !c.is_ascii_digit()).trim_end_matches(".zip").trim_end_matches(".tar.gz");
    let mut numbers = name.split('.').map(str::parse);
    Some((name, (numbers.next()?.ok()?, numbers.next()?.ok()?)))
}

/// The runtime's name for the standard domain is empty.
pub(super) fn spelt_out(domain: &str) -> &str {
    if domain.is_empty() { Domain::Onnx.name() } else { domain }
}
