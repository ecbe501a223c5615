//! The ratios as bars on a scale of doublings, either side of a line where the programs are equal.

use crate::Ratio;

const ROW: usize = 22;
/// Where a ratio of 1 lies, and the width of a doubling.
const EQUAL: f64 = 380.0;
const DOUBLING: f64 = 60.0;

pub fn draw(ratios: &[Ratio]) -> String {
    let place = |times: f64| EQUAL + times.clamp(0.25, 64.0).log2() * DOUBLING;
    let (bottom, height) = (ratios.len() * ROW + 34, ratios.len() * ROW + 56);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 790 {height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="{EQUAL}" y="18" font-weight="bold">How many times as good mailquarry is</text>
"##
    );
    for times in [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0] {
        let (x, colour) = (place(times), if times == 1.0 { "#333" } else { "#ddd" });
        svg += &format!(
            "<path d=\"M{x} 28V{bottom}\" stroke=\"{colour}\"/>\
             <text x=\"{x}\" y=\"{}\" text-anchor=\"middle\">{times}</text>\n",
            bottom + 15
        );
    }
    for (row, Ratio { work, times }) in ratios.iter().enumerate() {
        let (y, end) = (32 + row * ROW, place(*times));
        let colour = if *times >= 1.0 { "#2166ac" } else { "#b2182b" };
        svg += &format!(
            "<text x=\"8\" y=\"{line}\">{work}</text>\
             <path d=\"M{EQUAL} {y}H{end:.0}v16H{EQUAL}z\" fill=\"{colour}\"/>\
             <text x=\"{:.0}\" y=\"{line}\">{times:.1}</text>\n",
            end.max(EQUAL) + 6.0,
            line = y + 13,
        );
    }
    svg + "</svg>\n"
}
