//! The command that builds ONNX Runtime for an app. The flags are those of the runtime's `tools/ci_build/build.py`.

use crate::ir::Format;
use crate::loadable::Loads;
use crate::needs::{Platform, Serves};
use crate::run::Run;
use crate::text::shell_word;

/// Where an app runs, if that needs a cross-build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive, parse_err_fn = no_such_system, parse_err_ty = String)]
pub(crate) enum OperatingSystem {
    Android,
    Ios,
    /// The system that the build runs on.
    Host,
}

fn no_such_system(typed: &str) -> String {
    format!("`{typed}` is not one of android, ios, host")
}

/// The command for the models of `run`, whose config is in the file `config`.
///
/// `providers` are built in, and unless `os` is given they tell the system.
pub(crate) fn build_command(run: &Run, config: &str, providers: &[&str], os: Option<OperatingSystem>) -> String {
    let settings = &run.header.settings;
    let has = |start: &str| providers.iter().any(|id| id.starts_with(start));
    let os = os.unwrap_or(match (has("nnapi") || has("qnn"), has("coreml")) {
        (true, false) => OperatingSystem::Android,
        (false, true) => OperatingSystem::Ios,
        _ => OperatingSystem::Host,
    });
    let is_android = os == OperatingSystem::Android;
    let is_minimal = matches!(settings.serves(), Serves::Saved | Serves::Converted)
        || run.analyses().all(|(_, analysis)| analysis.format == Format::Ort);
    let has_custom = run.models.iter().any(|model| model.loading(settings.release()) == Some(Loads::NeedsLibrary));
    let flags = [
        (settings.type_reduction, "--enable_reduced_operator_type_support"),
        (is_minimal, "--minimal_build"),
        (is_minimal && !(providers.is_empty() && settings.optimization_style.is_fixed()), "extended"),
        (is_minimal && has_custom, "custom_ops"),
        (has("nnapi") && os != OperatingSystem::Ios, "--use_nnapi"),
        (has("coreml") && !is_android, "--use_coreml"),
        (has("xnnpack"), "--use_xnnpack"),
        (has("webgpu"), "--use_webgpu"),
        (has("qnn"), "--use_qnn"),
        // From 1.21 on, the provider is a library of its own unless told otherwise.
        (has("qnn") && (is_android || is_minimal) && settings.release().0 >= 21, "static_lib"),
        (has("qnn"), "--qnn_home \"$QNN_SDK_ROOT\""),
        (true, &system_flags(os, settings.target_platform == Some(Platform::Amd64))),
    ];
    let flags: Vec<_> = flags.into_iter().filter_map(|(is_wanted, flag)| is_wanted.then_some(flag)).collect();
    let config = shell_word(config);
    format!(
        "./build.sh --config MinSizeRel --parallel --skip_tests --include_ops_by_config {config} {}",
        flags.join(" ")
    )
}

/// On x86-64, a phone's system is its emulator.
fn system_flags(os: OperatingSystem, is_x86: bool) -> String {
    let (abi, sdk, arch) =
        if is_x86 { ("x86_64", "iphonesimulator", "x86_64") } else { ("arm64-v8a", "iphoneos", "arm64") };
    match os {
        OperatingSystem::Android => format!(
            "--android --android_sdk_path \"$ANDROID_HOME\" --android_ndk_path \"$ANDROID_NDK_HOME\" \
             --android_abi {abi} --android_api 27 --build_java"
        ),
        OperatingSystem::Ios => {
            format!(
                "--ios --use_xcode --apple_sysroot {sdk} --osx_arch {arch} --apple_deploy_target 15.1 --build_apple_framework"
            )
        }
        OperatingSystem::Host => "--build_shared_lib".to_owned(),
    }
}
