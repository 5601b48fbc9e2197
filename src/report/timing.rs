//! The times of `bench`: their summary, when two differ, and their curves as a table and as a page.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::{Value, json};
use tabwriter::{Alignment, TabWriter};

use super::event::{CaseEvent, RunEvent};
use super::files::Claims;
use super::html::PAGE;
use super::{WholeFile, coverage, printable, table};
use crate::template::render;

/// Jobs that follow each other differ less than runs on different days, so a slowdown has to clear the spread by this much.
const MARGIN: f64 = 1.5;
/// Microseconds that a cache miss or two can take.
const LEAST_CHANGE: f64 = 0.5;

/// In microseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Time {
    pub median: f64,
    /// The least and the greatest median of one job.
    pub spread: [f64; 2],
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

/// Three digits are all that a time has.
fn rounded(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize)
}

/// Exactly, in the largest unit that divides it.
fn size(bytes: u64) -> String {
    let units = [("GiB", 30), ("MiB", 20), ("KiB", 10)];
    let unit = units.into_iter().find(|it| bytes > 0 && bytes.trailing_zeros() >= it.1).unwrap_or(("B", 0));
    format!("{} {}", bytes >> unit.1, unit.0)
}

impl Time {
    /// `jobs` has the samples of each.
    pub fn of(jobs: Vec<Vec<f64>>) -> Option<Self> {
        let medians = Vec::from_iter(jobs.into_iter().filter_map(median));
        let spread = [f64::min, f64::max].map(|pick| medians.iter().copied().reduce(pick));
        Some(Time { spread: [spread[0]?, spread[1]?], median: median(medians)? })
    }

    pub fn in_event(case: &CaseEvent) -> Option<Self> {
        let median = case.microseconds.filter(|it| *it > 0.0)?;
        Some(Time { median, spread: case.spread.unwrap_or([median; 2]) })
    }

    /// Whether even its fastest job was clearly slower than the slowest of `other`.
    pub fn is_slower_than(self, other: Time) -> bool {
        self.spread[0] > (other.spread[1] * MARGIN).max(other.spread[1] + LEAST_CHANGE)
    }
}

impl std::fmt::Display for Time {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} µs ({} to {})", rounded(self.median), rounded(self.spread[0]), rounded(self.spread[1]))
    }
}

/// The cases that differ only in their size, with the bytes of one block.
#[derive(Default)]
pub struct Curves(IndexMap<String, Vec<(u64, Time)>>);

/// Maps the logarithms of some values onto `0..=1`, between whole powers of `base`.
struct Axis {
    base: f64,
    powers: [i32; 2],
}

impl Axis {
    fn around(base: f64, values: impl Iterator<Item = f64> + Clone) -> Self {
        let [least, most] = [f64::min, f64::max].map(|pick| values.clone().reduce(pick).unwrap_or(1.0).log(base));
        let first = (least + 1e-9).floor() as i32;
        Axis { base, powers: [first, ((most - 1e-9).ceil() as i32).max(first + 1)] }
    }

    fn place(&self, value: f64) -> f64 {
        let share = (value.log(self.base) - f64::from(self.powers[0])) / f64::from(self.powers[1] - self.powers[0]);
        (share * 1e4).round() / 1e4
    }

    fn ticks(&self, label: impl Fn(f64) -> String) -> Vec<Value> {
        let values = (self.powers[0]..=self.powers[1]).map(|power| self.base.powi(power));
        values.map(|it| json!({"at": self.place(it), "label": label(it)})).collect()
    }
}

type Curve<'c> = (&'c String, &'c Vec<(u64, Time)>);

/// `of` gives the value at a size for a time.
fn chart(unit: &str, curves: &[Curve], of: fn(f64, f64) -> f64) -> Value {
    let sized = |it: &&(u64, Time)| it.0 > 0;
    let points = || curves.iter().flat_map(|it| it.1.iter().filter(sized));
    let across = Axis::around(8.0, points().map(|it| it.0 as f64));
    let up = Axis::around(10.0, points().flat_map(|it| it.1.spread.map(|time| of(it.0 as f64, time))));
    let point = |&(bytes, time): &(u64, Time)| {
        let height = |it| up.place(of(bytes as f64, it));
        let title = format!("{}: {time}", size(bytes));
        json!({"x": across.place(bytes as f64), "y": height(time.median), "spread": time.spread.map(height), "title": title})
    };
    json!({
        "unit": unit,
        "across": across.ticks(|it| size(it as u64)),
        "up": up.ticks(|it| format!("{}", it as f32)),
        "curves": Vec::from_iter(curves.iter().map(|it| Vec::from_iter(it.1.iter().filter(sized).map(point)))),
    })
}

impl Curves {
    pub fn add(&mut self, case: &CaseEvent) {
        let Some(time) = Time::in_event(case) else { return };
        let name = Vec::from_iter(case.name.split('/').filter(|it| !it.starts_with("count="))).join("/");
        let bytes = table::bytes(case).or(case.params.get("count").cloned()).and_then(|it| it.as_u64());
        let points = self.0.entry(printable(&name)).or_default();
        points.push((bytes.unwrap_or(0), time));
        points.sort_by_key(|it| it.0);
    }

    pub fn table(&self) -> Result<String> {
        let mut text = String::new();
        for (name, points) in &self.0 {
            let mut table = TabWriter::new(Vec::new()).alignment(Alignment::Right).minwidth(8);
            writeln!(table, "size\tµs\tspread\tMB/s\t")?;
            for &(bytes, Time { median, spread }) in points {
                let rate = if bytes > 0 { rounded(bytes as f64 / median) } else { "-".into() };
                writeln!(
                    table,
                    "{}\t{}\t{}\t{rate}\t",
                    size(bytes),
                    rounded(median),
                    spread.map(rounded).join(" to ")
                )?;
            }
            text += &format!("{name}\n{}\n", super::without_trailing_blanks(table)?);
        }
        Ok(text)
    }

    /// `notes` are for the reader of the curves, such as that ranks shared cores.
    pub fn write_page(&self, page: &CurvesPage, run: &RunEvent, notes: &[String]) -> Result<()> {
        let mut by_suite: IndexMap<&str, Vec<Curve>> = IndexMap::new();
        for curve in self.0.iter().filter(|it| it.1.iter().any(|point| point.0 > 0)) {
            by_suite.entry(curve.0.split('.').next().unwrap_or_default()).or_default().push(curve);
        }
        let section = |(suite, curves): (&&str, &Vec<Curve>)| {
            let charts = [chart("µs", curves, |_, time| time), chart("MB/s", curves, |bytes, time| bytes / time)];
            json!({"suite": suite, "names": Vec::from_iter(curves.iter().map(|it| it.0)), "charts": charts})
        };
        let sections = Vec::from_iter(by_suite.iter().map(section));
        let context = json!({"title": format!("timing of {}", coverage::versions(run)), "notes": notes, "sections": sections, "table": self.table()?});
        let text = render(&[("curves.html", include_str!("templates/curves.html")), PAGE], context)?;
        page.0.fill(|out| Ok(out.write_all(text.as_bytes())?))
    }
}

pub struct CurvesPage(WholeFile);

impl CurvesPage {
    /// `others` are the files that the command reads or writes besides.
    pub fn check(path: &Path, others: &[PathBuf]) -> Result<Self> {
        Claims::beside(others).claim(path).map(CurvesPage)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_the_median_of_its_jobs_medians() {
        let jobs = vec![vec![1.0, 90.0, 2.0], vec![5.0, 4.0, 6.0], vec![3.0], vec![]];
        assert_eq!(Time::of(jobs), Some(Time { median: 3.0, spread: [2.0, 5.0] }));
        assert_eq!(Time::of(vec![]), None);
    }

    #[test]
    fn only_a_change_beyond_both_spreads_is_a_slowdown() {
        let time = |least, median, most| Time { median, spread: [least, most] };
        assert!(time(7.0, 8.0, 9.0).is_slower_than(time(2.0, 3.0, 4.0)));
        assert!(!time(5.0, 30.0, 40.0).is_slower_than(time(2.0, 3.0, 4.0)));
        assert!(!time(0.3, 0.3, 0.3).is_slower_than(time(0.1, 0.1, 0.1)));
        assert!(!time(2.0, 3.0, 4.0).is_slower_than(time(7.0, 8.0, 9.0)));
    }

    #[test]
    fn an_axis_runs_between_whole_powers() {
        let axis = Axis::around(10.0, [0.3, 1000.0].into_iter());
        assert_eq!((axis.powers, axis.place(10.0)), ([-1, 3], 0.5));
    }
}
