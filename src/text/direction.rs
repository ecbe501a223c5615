/// Whether the character makes the text around it show in another order, so that `fdp.exe` can
/// pass for `exe.pdf`.
pub fn is_reordering(character: char) -> bool {
    matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}
