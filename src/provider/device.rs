//! What is assumed of a provider's speed, and the gain that follows from it.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A number to `PLACES` decimals. Unlike a float it can be hashed, and it compares as it is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Decimal<const PLACES: usize>(pub u32);

pub(crate) type Percent = Decimal<1>;
/// Estimated time on the CPU alone, over estimated time with the provider.
pub(crate) type Gain = Decimal<2>;

impl<const PLACES: usize> Decimal<PLACES> {
    const ONE: u32 = 10_u32.pow(PLACES as u32);

    pub(crate) fn of(number: f64) -> Self {
        Self((number * f64::from(Self::ONE) + 0.5) as u32)
    }

    pub(crate) fn get(self) -> f64 {
        f64::from(self.0) / f64::from(Self::ONE)
    }
}

impl<const PLACES: usize> fmt::Display for Decimal<PLACES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = itoa::Buffer::new();
        f.write_str(digits.format(self.0 / Self::ONE))?;
        f.write_str(".")?;
        // The leading 1 keeps the zeros after it.
        f.write_str(&digits.format(Self::ONE + self.0 % Self::ONE)[1..])
    }
}

impl<const PLACES: usize> Serialize for Decimal<PLACES> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.get())
    }
}

impl<'de, const PLACES: usize> Deserialize<'de> for Decimal<PLACES> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        let fits = (0.0..=1e6).contains(&number);
        fits.then(|| Self::of(number)).ok_or_else(|| serde::de::Error::custom("give a number from 0 to 1000000"))
    }
}

/// The `[device]` table of a profile, which need not have every figure.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DeviceTable {
    advantage: Option<Decimal<2>>,
    crossing_microseconds: Option<Decimal<1>>,
    copy_gigabytes_per_second: Option<Decimal<2>>,
}

/// How fast a provider is. The figures are assumptions until a user gives measured ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Device {
    /// How many times as fast as the CPU it runs the nodes that it takes.
    pub advantage: Decimal<2>,
    /// What it costs to hand one value to the other side, however small.
    pub crossing_microseconds: Decimal<1>,
    pub copy_gigabytes_per_second: Decimal<2>,
}

impl Default for Device {
    fn default() -> Self {
        Self {
            advantage: Decimal::of(4.0),
            crossing_microseconds: Decimal::of(100.0),
            copy_gigabytes_per_second: Decimal::of(5.0),
        }
    }
}

/// Values that pass between the CPU and a provider, in one run of a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Crossings {
    pub count: u64,
    pub bytes: u64,
}

impl Crossings {
    pub(super) fn add(&mut self, other: Self) {
        *self = Self { count: self.count.saturating_add(other.count), bytes: self.bytes.saturating_add(other.bytes) };
    }
}

impl Device {
    /// These figures, but for those that the table has.
    pub(super) fn with(self, table: DeviceTable) -> Result<Self, String> {
        let device = Self {
            advantage: table.advantage.unwrap_or(self.advantage),
            crossing_microseconds: table.crossing_microseconds.unwrap_or(self.crossing_microseconds),
            copy_gigabytes_per_second: table.copy_gigabytes_per_second.unwrap_or(self.copy_gigabytes_per_second),
        };
        match (device.advantage.0, device.copy_gigabytes_per_second.0) {
            (0, _) => Err("`advantage` in [device] must be at least 0.01".to_owned()),
            (_, 0) => Err("`copy_gigabytes_per_second` in [device] must be at least 0.01".to_owned()),
            _ => Ok(device),
        }
    }

    /// `taken` is the provider's part of `all`, both in nanoseconds on the CPU.
    pub(super) fn gain(&self, all: u64, taken: u64, crossings: Crossings) -> Gain {
        let waits = crossings.count as f64 * self.crossing_microseconds.get() * 1e3;
        let copies = crossings.bytes as f64 / self.copy_gigabytes_per_second.get();
        let time = all.saturating_sub(taken) as f64 + taken as f64 / self.advantage.get() + waits + copies;
        Gain::of(if all == 0 { 1.0 } else { all as f64 / time })
    }

    /// `4 times the CPU's speed, and 100 µs and 5 GB/s for a crossing`.
    pub(crate) fn in_words(&self, runs_on_cpu: bool) -> String {
        let (wait, rate) = (self.crossing_microseconds.get(), self.copy_gigabytes_per_second.get());
        let crossing =
            if runs_on_cpu { "no copies".to_owned() } else { format!("{wait} µs and {rate} GB/s for a crossing") };
        format!("{} times the CPU's speed, and {crossing}", self.advantage.get())
    }
}
