//! Bars as SVG, on a panel for each row, so that each has its own linear scale.

use crate::figures::rounded;

const PANEL_WIDTH: usize = 300;
const LINE: usize = 20;

pub fn bars<const N: usize>(rows: &[&str; N], names: &[String], columns: &[[f64; N]]) -> String {
    let panel_height = LINE * (names.len() + 2);
    let (width, height) = (3 * PANEL_WIDTH, N.div_ceil(3) * panel_height);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='12'>\n\
         <rect width='{width}' height='{height}' fill='white'/>\n"
    );
    for (index, title) in rows.iter().enumerate() {
        let (left, top) = (index % 3 * PANEL_WIDTH + 10, index / 3 * panel_height + LINE);
        svg += &format!("<text x='{left}' y='{top}' font-weight='bold'>{title}</text>\n");
        let longest = columns.iter().map(|column| column[index]).fold(0.0, f64::max);
        for (place, (name, column)) in names.iter().zip(columns).enumerate() {
            let (name, y) = (name.split(' ').next().unwrap_or_default(), top + LINE * (place + 1));
            let (start, length) = (left + 65, (column[index] / longest * 165.0).ceil() as usize);
            let (colour, figure) = (if place == 0 { "#1a73e8" } else { "#9aa0a6" }, rounded(column[index]));
            svg += &format!(
                "<text x='{left}' y='{y}'>{name}</text><rect x='{start}' y='{}' width='{length}' height='14' fill='{colour}'/>\
                 <text x='{}' y='{y}'>{figure}</text>\n",
                y - 11,
                start + length + 5
            );
        }
    }
    svg + "</svg>\n"
}
