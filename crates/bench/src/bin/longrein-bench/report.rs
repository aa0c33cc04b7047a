//! Figures, each beside the best of its references.

use longrein_bench::job::{Run, Sample};

/// What one contender's hosts have reported.
#[derive(Default)]
pub(crate) struct Samples(Vec<Sample>);

impl Samples {
    pub(crate) fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// The median of a figure that each run has.
    pub(crate) fn of_runs(&self, figure: impl Fn(&Run) -> f64) -> f64 {
        median(self.0.iter().flat_map(|sample| &sample.runs).map(figure))
    }

    /// The median of a figure that each host has.
    pub(crate) fn of_hosts(&self, figure: impl Fn(&Sample) -> f64) -> f64 {
        median(self.0.iter().map(figure))
    }
}

impl From<Sample> for Samples {
    fn from(sample: Sample) -> Self {
        Self(vec![sample])
    }
}

pub(crate) struct Row<const N: usize> {
    name: String,
    figures: [f64; N],
    is_reference: bool,
}

impl<const N: usize> Row<N> {
    pub(crate) fn new(name: impl Into<String>, figures: [f64; N]) -> Self {
        Self { name: name.into(), figures, is_reference: false }
    }

    /// A row that the others are compared with.
    pub(crate) fn reference(name: impl Into<String>, figures: [f64; N]) -> Self {
        Self { is_reference: true, ..Self::new(name, figures) }
    }
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Prints figures of which less is better, and how many times less each is.
pub(crate) fn table<const N: usize>(
    title: &str,
    columns: [&str; N],
    rows: impl IntoIterator<Item = Row<N>>,
) {
    let rows: Vec<_> = rows.into_iter().collect();
    let references = rows.iter().filter(|row| row.is_reference);
    println!("\n{title}\n{:38}{}", "", columns.map(|name| format!("{name:>12}{:9}", "")).concat());
    for row in &rows {
        let cells = row.figures.iter().enumerate().map(|(at, figure)| {
            match references.clone().map(|other| other.figures[at]).min_by(f64::total_cmp) {
                Some(best) if !row.is_reference => {
                    format!("{figure:>12.2} {:>7.2}x", best / figure)
                }
                _ => format!("{figure:>12.2}{:9}", ""),
            }
        });
        println!("  {:<36}{}", row.name, cells.collect::<String>().trim_end());
    }
}
