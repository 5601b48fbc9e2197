//! The runs of one selection on several stacks, side by side: as text, as a page and as JUnit.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::digest::Digest;
use super::files::Claims;
use super::html::{PAGE, clip_texts};
use super::junit::{self, Section};
use super::{Console, Style, WholeFile};
use crate::template::render;

/// The characters of all the cells' accounts on the page.
const PAGE_TEXT: usize = 2_000_000;

/// The run on one stack.
pub struct MatrixCell {
    pub verdict: String,
    /// The flags that name its stack.
    pub flags: String,
    /// What the files say of its UCC and UCX.
    pub versions: Option<String>,
    /// What keeps it from being a success though nothing failed.
    pub shortfall: Option<String>,
    pub digest: Digest,
}

pub struct Matrix<'a> {
    pub rows: Vec<String>,
    /// One empty label, where only one library varies.
    pub columns: Vec<String>,
    /// Row by row. Those at the end are missing until they have run.
    pub cells: &'a [MatrixCell],
}

type Format = fn(&Matrix, &mut dyn Write) -> Result<()>;

pub struct MatrixFiles(Vec<(WholeFile, Format)>);

impl MatrixCell {
    fn totals(&self) -> String {
        let totals = &self.digest.totals;
        format!("{} passed, {} failed", totals.passed, totals.failed + totals.flaky)
    }

    fn account(&self) -> Result<String> {
        let mut summary = Vec::new();
        Console::new(&mut summary, Style { colour: Some(false), brief: true }).summarise(&self.digest, None)?;
        let versions = self.versions.as_ref().map_or(String::new(), |it| format!("{it}\n"));
        Ok(versions + &String::from_utf8_lossy(&summary))
    }
}

impl Matrix<'_> {
    fn size(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    fn label(&self, cell: usize) -> String {
        match (&self.rows[cell / self.columns.len()], &self.columns[cell % self.columns.len()]) {
            (row, column) if column.is_empty() => row.clone(),
            (row, column) => format!("{row} on {column}"),
        }
    }

    fn interruption(&self) -> Option<String> {
        let (done, all) = (self.cells.len(), self.size());
        (done < all).then(|| format!("the matrix was interrupted after {done} of {all} cells"))
    }

    /// The findings of the cells that failed, and then the table.
    pub fn text(&self) -> Result<String> {
        let mut text = String::new();
        for cell in self.cells.iter().filter(|cell| cell.digest.has_failed()) {
            text += &format!("with{}:\n{}\n", cell.flags, cell.account()?);
        }
        let head = [&[String::new()], &self.columns[..]].concat();
        let mut lines = Vec::from_iter(Some(head).filter(|labels| labels.iter().any(|it| !it.is_empty())));
        for (label, cells) in self.rows.iter().zip(self.cells.chunks_exact(self.columns.len())) {
            lines.push([label.clone()].into_iter().chain(cells.iter().map(|cell| cell.verdict.clone())).collect());
            lines.push([String::new()].into_iter().chain(cells.iter().map(MatrixCell::totals)).collect());
        }
        let mut table = tabwriter::TabWriter::new(Vec::new()).minwidth(0).padding(3);
        lines.iter().try_for_each(|line| writeln!(table, "{}\t", line.join("\t")))?;
        Ok(text + &super::without_trailing_blanks(table)?)
    }
}

fn page(matrix: &Matrix, out: &mut dyn Write) -> Result<()> {
    let cell = |(index, cell): (usize, &MatrixCell)| {
        let totals = &cell.digest.totals;
        let is_untested = cell.shortfall.is_some() || totals.skipped == totals.total();
        let shortfall = cell.shortfall.as_ref().map_or(String::new(), |it| format!("{it}\n"));
        Ok(json!({
            "label": matrix.label(index),
            "verdict": cell.verdict,
            "totals": cell.totals(),
            "mood": if cell.digest.has_failed() { "fail" } else if is_untested { "skip" } else { "pass" },
            "account": shortfall + cell.account()?.trim_start(),
        }))
    };
    let cells = matrix.cells.iter().enumerate().map(cell).collect::<Result<Vec<_>>>()?;
    let mut context = json!({
        "title": "matrix", "rows": matrix.rows, "columns": matrix.columns, "cells": cells, "error": matrix.interruption(),
    });
    clip_texts(&mut context, (PAGE_TEXT / matrix.size().max(1)).max(1000));
    let page = render(&[("matrix.html", include_str!("templates/matrix.html")), PAGE], context)?;
    Ok(out.write_all(page.as_bytes())?)
}

fn junit(matrix: &Matrix, out: &mut dyn Write) -> Result<()> {
    let (labels, nothing) = (Vec::from_iter((0..matrix.cells.len()).map(|it| matrix.label(it))), Digest::default());
    let sections = matrix.cells.iter().zip(&labels).map(|(cell, label)| Section {
        label: Some(label),
        digest: &cell.digest,
        errors: Vec::from_iter(cell.shortfall.clone().map(|text| ("untested", text))),
    });
    let rest = matrix.interruption().map(|text| Section {
        label: None,
        digest: &nothing,
        errors: vec![("interrupted", text)],
    });
    junit::write_sections(&Vec::from_iter(sections.chain(rest)), out)
}

impl MatrixFiles {
    /// Changes no file. `inputs` are files that the command reads, and must not overwrite.
    pub fn check(junit_path: Option<&Path>, html_path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self> {
        let mut claims = Claims::beside(inputs);
        let wanted = [(junit_path, junit as Format), (html_path, page as Format)].into_iter();
        let files = wanted.filter_map(|(path, format)| Some(claims.claim(path?).map(|file| (file, format))));
        files.collect::<Result<_>>().map(MatrixFiles)
    }

    /// A file says how far the matrix has come, so that a killed one leaves no earlier verdict. A stream gets only the end.
    pub fn write(&self, matrix: &Matrix) -> Result<()> {
        let due = self.0.iter().filter(|(file, _)| file.identity().is_some() || matrix.interruption().is_none());
        super::files::try_all(due.map(|(file, format)| file.fill(|out| format(matrix, out))))
    }
}
