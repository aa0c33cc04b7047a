//! Figures, each beside the better of the official SDKs.

use crate::contender::Contender;

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Prints figures of which less is better.
pub(crate) fn table<const N: usize>(
    title: &str,
    columns: [&str; N],
    rows: &[(Contender, [f64; N])],
) {
    let official = rows.iter().filter(|(contender, _)| contender.is_official());
    let best = official
        .fold([f64::INFINITY; N], |best, (_, row)| std::array::from_fn(|at| best[at].min(row[at])));
    println!("\n{title:<36}{}", columns.map(|column| format!("{column:>20}")).concat());
    for (contender, row) in rows {
        let cells = row.iter().zip(best).map(|(figure, best)| match contender.is_official() {
            true => format!("{figure:>11.2}{:9}", ""),
            false => format!("{figure:>11.2} {:>7.1}x", best / figure),
        });
        println!("  {:<34}{}", contender.name(), cells.collect::<String>());
    }
}
