//! The command reference is the `--help` of every command. `UPDATE_DOCS=1 cargo test` rewrites it.

use crate::harness::Scratch;

/// Each command, outer ones first, with its help.
fn helps(scratch: &Scratch, command: &str) -> Vec<(String, String)> {
    let help = scratch.run(&format!("{command} --help")).exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let inner: Vec<_> =
        names.filter(|&name| name != "help").flat_map(|name| helps(scratch, &format!("{command} {name}"))).collect();
    [(format!("zooscan{command}"), help)].into_iter().chain(inner).collect()
}

#[test]
fn the_reference_is_fresh_and_every_command_has_an_example() {
    let mut page = "# Commands\n\nGenerated from `--help`.\n".to_owned();
    for (command, help) in helps(&Scratch::new(), "") {
        assert!(help.contains("Example"), "`{command} --help` has no example");
        let lines: Vec<_> = help.lines().map(str::trim_end).collect();
        page += &format!("\n## {command}\n\n```text\n{}\n```\n", lines.join("\n").replace("zooscan.exe", "zooscan"));
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap();
    assert!(stored.lines().eq(page.lines()), "docs/commands.md is stale: run `UPDATE_DOCS=1 cargo test`");
}

#[test]
fn completions_cover_the_commands() {
    Scratch::new().run("completions bash").exits(0).prints("--skip-optimize").prints("usability");
}
