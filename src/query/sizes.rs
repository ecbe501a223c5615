//! Sizes such as `10M` and `1.5mb`.

use super::characters::is_number;
use super::error::{Fault, Span, cite};

/// The whole numbers of bytes at or just below, and at or just above, a size.
pub struct Size {
    pub floor: u64,
    pub ceiling: u64,
}

pub fn parse_size(text: &str, span: Span) -> Result<Size, Fault> {
    read_size(text.trim()).ok_or_else(|| {
        Fault::new(span, format!("{} is not a size.", cite(text)))
            .suggest("Write it as `5000`, `200K`, `1.5MB` or `2G`.")
    })
}

pub fn unit_bytes(unit: &str) -> Option<u64> {
    match unit.to_ascii_lowercase().as_str() {
        "" | "b" | "byte" | "bytes" => Some(1),
        "k" | "kb" | "kib" => Some(1 << 10),
        "m" | "mb" | "mib" => Some(1 << 20),
        "g" | "gb" | "gib" => Some(1 << 30),
        "t" | "tb" | "tib" => Some(1 << 40),
        _ => None,
    }
}

fn read_size(text: &str) -> Option<Size> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let number = number.trim_end();
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    // A comma separates thousands; `1,5` is refused rather than guessed at.
    if whole.split(',').skip(1).any(|group| group.len() != 3) {
        return None;
    }
    let digits = whole.replace(',', "") + fraction;
    if !is_number(&digits) {
        return None;
    }
    let scaled = digits.parse::<u128>().ok()?.checked_mul(unit_bytes(unit)?.into())?;
    let scale = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    Some(Size {
        floor: (scaled / scale).try_into().ok()?,
        ceiling: scaled.div_ceil(scale).try_into().ok()?,
    })
}
