//! The `zooscan` command.

fn main() -> std::process::ExitCode {
    zooscan::cli::main()
}
