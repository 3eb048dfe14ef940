//! Taking and printing figures.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::Rig;

pub fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub fn once<T>(work: impl FnOnce() -> T) -> f64 {
    let started = Instant::now();
    work();
    millis(started.elapsed())
}

/// The median of several runs, after one to warm up.
pub fn typical<T>(mut work: impl FnMut() -> T) -> f64 {
    let runs = if once(&mut work) < 100.0 { 15 } else { 3 };
    median((0..runs).map(|_| once(&mut work)))
}

/// Runs a command to its end with no polling, and returns its stdout. It must have done its work.
#[track_caller]
pub fn finish(command: &mut Command) -> String {
    let output = command.stdout(Stdio::piped()).stderr(Stdio::piped()).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    // 3 is what a check that found problems exits with.
    assert!(matches!(output.status.code(), Some(0 | 3)), "{command:?}: {stdout}{stderr}");
    stdout
}

#[track_caller]
pub fn lens(rig: &Rig, args: &[&str]) -> String {
    finish(&mut rig.command(args))
}

pub fn rounded(figure: f64) -> String {
    format!("{figure:.*}", if figure < 1.0 { 2 } else { usize::from(figure < 100.0) })
}

pub fn header(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}

pub fn row(name: &str, figures: impl IntoIterator<Item = f64>) {
    println!("| {name} | {} |", figures.into_iter().map(rounded).collect::<Vec<_>>().join(" | "));
}

/// Rows that are measured together, at a usual size and at ten times that.
pub fn at_two_sizes<const N: usize>(names: [&str; N], usual: usize, measure: impl Fn(usize) -> [f64; N]) {
    let [small, large] = [usual, usual * 10].map(measure);
    for (index, name) in names.iter().enumerate() {
        row(&name.replace('#', &usual.to_string()), [small[index], large[index]]);
    }
}

fn proc_text(pid: u32, name: &str) -> String {
    String::from_utf8_lossy(&std::fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default()).into_owned()
}

/// A field such as `VmHWM` of `status`, or `Pss` of `smaps_rollup`.
pub fn megabytes(pid: u32, file: &str, field: &str) -> f64 {
    let text = proc_text(pid, file);
    let kilobytes =
        text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.split_whitespace().next());
    kilobytes.map_or(0.0, |kilobytes| kilobytes.parse::<f64>().unwrap() * 1024.0 / 1e6)
}

/// Those that have the rig's home.
pub fn processes(rig: &Rig) -> Vec<u32> {
    let all = std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let tag = format!("HOME={}", rig.home.display());
    all.filter(|pid| proc_text(*pid, "environ").contains(&tag)).collect()
}

/// Commits `count` source files of about 4 KB, a hundred to a folder.
pub fn populate(rig: &Rig, count: usize) {
    for file in 0..count {
        let function = |index| {
            format!("pub fn item_{file}_{index}(x: usize) -> usize {{\n    item_{}_0(x) + {index}\n}}\n\n", file / 2)
        };
        rig.write(format!("src/{}/{file}.rs", file / 100), (0..60).map(function).collect::<String>());
    }
    rig.commit_all();
}
