//! Tests of the real binary, one module a command or topic.

mod apps;
mod audit;
mod build_size;
mod by_release;
mod config;
mod config_as_built;
mod discovery;
mod extract;
mod failures;
mod files;
mod fix;
mod harness;
mod history;
mod hostile;
mod inspect;
mod library;
mod loads;
mod loads_faults;
mod merged_fields;
mod nightly;
#[path = "../support/onnx_text.rs"]
mod onnx_text;
mod ort_format;
mod platforms;
mod pull_request;
mod reference;
mod remote;
mod report;
mod scan;
mod sizes;
mod type_lists;
mod upgrade;
mod usability;
mod work;
