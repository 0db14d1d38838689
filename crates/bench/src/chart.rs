//! The headline ratios as an SVG bar chart.

const LABELS: f64 = 460.0;
const BARS: f64 = 330.0;
const ROW: f64 = 26.0;
const TOP: f64 = 58.0;

pub fn draw(machine: &str, ratios: &[(String, f64)]) -> String {
    let scale = BARS / ratios.iter().map(|(_, ratio)| *ratio).fold(1.0, f64::max);
    let (width, bottom) = (LABELS + BARS + 60.0, TOP + ROW * ratios.len() as f64);
    let text = |x: f64, y: f64, style: &str, words: &str| {
        let words = words.replace('&', "&amp;").replace('<', "&lt;");
        format!(r#"<text x="{x:.0}" y="{y:.0}" {style}>{words}</text>"#)
    };
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{}" font-family="sans-serif" font-size="13">"#,
            bottom + 28.0
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        text(
            12.0,
            22.0,
            r#"font-weight="bold" font-size="15""#,
            "Speed of sivcrypt over its peer's (longer is faster)",
        ),
        text(12.0, 41.0, r#"fill="dimgray""#, machine),
    ];
    for (row, (label, ratio)) in ratios.iter().enumerate() {
        let (y, length) = (TOP + ROW * row as f64, scale * ratio);
        let colour = if *ratio >= 1.0 { "steelblue" } else { "darkorange" };
        lines.push(text(LABELS - 8.0, y + 14.0, r#"text-anchor="end""#, label));
        lines.push(format!(
            r#"<rect x="{LABELS}" y="{y}" width="{length:.1}" height="19" fill="{colour}"/>"#
        ));
        lines.push(text(LABELS + length.max(scale) + 6.0, y + 14.0, "", &format!("{ratio:.2}")));
    }
    let equal = LABELS + scale;
    lines.push(format!(
        r#"<path d="M{equal:.1} {} V{bottom}" stroke="black" stroke-dasharray="4 3"/>"#,
        TOP - 5.0
    ));
    lines.push(text(equal, bottom + 16.0, r#"text-anchor="middle""#, "as fast as the peer"));
    lines.join("\n") + "\n</svg>\n"
}
