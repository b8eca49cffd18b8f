//! Each stage's share of the analysis: `cargo bench --features internals -- [ZOO]`. The default is the sample zoo.

use std::time::Duration;

const ROUNDS: usize = 15;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let zoo = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_else(|| "tests/zoo".to_owned());
    let mut best = zooscan::stages::time(zoo.as_ref())?;
    for _ in 1..ROUNDS {
        for ((_, least), (_, time)) in best.iter_mut().zip(zooscan::stages::time(zoo.as_ref())?) {
            *least = time.min(*least);
        }
    }
    let total: Duration = best.iter().map(|(_, time)| *time).sum();
    for (stage, time) in best.into_iter().chain([("all", total)]) {
        println!("{stage:<30}{:>8.1} ms{:>6.0}%", time.as_secs_f64() * 1e3, 100.0 * time.div_duration_f64(total));
    }
    Ok(())
}
