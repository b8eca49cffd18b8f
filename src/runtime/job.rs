//! What the parent asks of a worker: how one is started, and its arguments, which are both written and read here.
//!
//! They are `--library LIBRARY`, and for a conversion then `[--level=LEVEL] [--platform=PLATFORM] [--minimal=save|apply]
//! MODEL OUTPUT`, or for a comparison `--compare TOLERANCE SOURCE FIXED`.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::needs::{Level, Platform};

/// The exit status of a worker that cannot do its job, and has printed why.
pub(super) const REFUSED: i32 = 1;
/// The subcommand that hands its arguments to [`super::worker::main`].
pub(crate) const WORKER_COMMAND: &str = "convert-worker";

const LIBRARY: &str = "--library";
const LEVEL: &str = "--level";
const PLATFORM: &str = "--platform";
const COMPARE: &str = "--compare";
const MINIMAL: &str = "--minimal";
/// The variable that tunes glibc. Other C libraries ignore it.
const GLIBC_SETTINGS: &str = "GLIBC_TUNABLES";

/// How a model is converted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Form {
    pub(crate) level: Level,
    /// `None` asks for a file that runs on both.
    pub(crate) platform: Option<Platform>,
    /// If set, the rewrites above BASIC are only those that a minimal build can make on the device.
    pub(crate) minimal: Option<Minimal>,
}

/// What is done with those rewrites, in the words of the setting `optimization.minimal_build_optimizations`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Minimal {
    Save,
    Apply,
}

#[derive(Debug, PartialEq)]
pub(super) struct Job<'p> {
    pub library: &'p Path,
    pub task: Task<'p>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Task<'p> {
    /// The worker tries the library and prints its release.
    Probe,
    Convert(Conversion<'p>),
    Compare(Comparison<'p>),
}

#[derive(Debug, PartialEq)]
pub(super) struct Comparison<'p> {
    pub source: &'p Path,
    pub fixed: &'p Path,
    /// How far an output may move, as a share of its largest element.
    pub tolerance: f64,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Conversion<'p> {
    pub model: &'p Path,
    pub output: &'p Path,
    pub form: Form,
}

impl<'p> Job<'p> {
    pub(super) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.args([WORKER_COMMAND, LIBRARY]).arg(self.library);
        if let Task::Compare(Comparison { source, fixed, tolerance }) = self.task {
            command.args([COMPARE, &tolerance.to_string()]).args([source, fixed]);
        }
        if let Task::Convert(Conversion { model, output, form }) = self.task {
            command.arg(format!("{LEVEL}={}", form.level));
            command.args(form.platform.map(|platform| format!("{PLATFORM}={platform}")));
            command.args(form.minimal.map(|minimal| format!("{MINIMAL}={minimal}")));
            command.args([model, output]);
        }
        // The library reads this as it loads, before its telemetry can be turned off by a call.
        command.env("ORT_DISABLE_TELEMETRY", "1");
        // Most of a conversion's time goes to faulting in the pages of the weights' copies. Huge pages need far fewer.
        if env::var_os(GLIBC_SETTINGS).is_none() {
            command.env(GLIBC_SETTINGS, "glibc.malloc.hugetlb=1");
        }
        command
    }

    /// `None` if the arguments are not those of a job.
    pub(super) fn parse(arguments: &'p [OsString]) -> Option<Self> {
        let [flag, library, rest @ ..] = arguments else { return None };
        let task = match rest {
            [] => Task::Probe,
            [_] => return None,
            [flag, tolerance, source, fixed] if flag == COMPARE => {
                let tolerance = tolerance.to_str()?.parse().ok()?;
                Task::Compare(Comparison { source: Path::new(source), fixed: Path::new(fixed), tolerance })
            }
            [settings @ .., model, output] => Task::Convert(Conversion {
                model: Path::new(model),
                output: Path::new(output),
                form: parse_form(settings)?,
            }),
        };
        (flag == LIBRARY).then_some(Self { library: Path::new(library), task })
    }
}

fn parse_form(settings: &[OsString]) -> Option<Form> {
    let mut form = Form { level: Level::default(), platform: None, minimal: None };
    for setting in settings {
        match setting.to_str()?.split_once('=')? {
            (LEVEL, level) => form.level = level.parse().ok()?,
            (PLATFORM, platform) => form.platform = Some(platform.parse().ok()?),
            (MINIMAL, minimal) => form.minimal = Some(minimal.parse().ok()?),
            _ => return None,
        }
    }
    Some(form)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_reads_the_job_that_its_parent_writes() {
        let (model, output) = (Path::new("--level=none"), Path::new("out"));
        let conversion = |platform| {
            Task::Convert(Conversion {
                model,
                output,
                form: Form { level: Level::Basic, platform, minimal: platform.map(|_| Minimal::Save) },
            })
        };
        let comparison = Task::Compare(Comparison { source: model, fixed: output, tolerance: 1e-3 });
        for task in [Task::Probe, conversion(None), conversion(Some(Platform::Arm)), comparison] {
            let job = Job { library: Path::new("lib.so"), task };
            let arguments = Vec::from_iter(job.command(Path::new("zooscan")).get_args().skip(1).map(OsString::from));
            assert_eq!(Job::parse(&arguments), Some(job));
        }
    }

    #[test]
    fn other_arguments_are_no_job() {
        for line in ["", "--other lib.so", "--library lib.so model", "--library lib.so --level=high model out"] {
            assert_eq!(Job::parse(&Vec::from_iter(line.split_whitespace().map(OsString::from))), None, "{line}");
        }
    }
}
