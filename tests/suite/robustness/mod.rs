//! Kills, bad disks and mangled input. `LENS_ROUNDS` multiplies each seeded run, and `LENS_SEED` starts it elsewhere.

#[cfg(target_os = "linux")]
mod disks;
mod doctor;
mod fuzz;
mod homes;
mod kills;
mod limits;

use crate::support::*;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// A generator for each round.
pub fn rounds(usual: u64) -> impl Iterator<Item = (u64, fastrand::Rng)> {
    let first = setting("LENS_SEED", 0);
    (first..first + usual * setting("LENS_ROUNDS", 1)).map(|seed| (seed, fastrand::Rng::with_seed(seed)))
}

#[track_caller]
pub fn assert_no_panic(rig: &Rig) {
    assert_lacks(rig.read(rig.lens_home.join("daemon.log")), "panicked");
}
