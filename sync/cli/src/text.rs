//! Turns bytes that strangers wrote into text that is safe to show in a terminal.

use std::fmt::Write;

/// `bytes` on one line, with control characters and invalid UTF-8 written as escapes.
pub(crate) fn line(bytes: impl AsRef<[u8]>) -> String {
    escape(bytes.as_ref(), &[])
}

/// Like [`line`], but line feeds and tabs keep their meaning.
pub(crate) fn block(bytes: impl AsRef<[u8]>) -> String {
    escape(bytes.as_ref(), &['\n', '\t'])
}

/// The same JSON, with the controls that JSON lets pass (DEL, C1, bidi) escaped too.
pub(crate) fn json(encoded: &str) -> String {
    let mut safe = String::with_capacity(encoded.len());
    for c in encoded.chars() {
        if controls_terminal(c) {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}

fn escape(bytes: &[u8], kept: &[char]) -> String {
    let mut safe = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if controls_terminal(c) && !kept.contains(&c) {
                safe.extend(c.escape_default());
            } else {
                safe.push(c);
            }
        }
        safe.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    safe
}

/// Controls move the cursor or start a command; the others reorder or break the line around them.
fn controls_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_become_escapes_and_text_stays() {
        assert_eq!(line("\x1b[2Jé 名前\r\n"), r"\u{1b}[2Jé 名前\r\n");
        assert_eq!(line("\u{9b}0m\u{202e}"), r"\u{9b}0m\u{202e}");
        assert_eq!(line(b"a\xff\x9b"), r"a\xff\x9b");
        assert_eq!(block("a\tb\n\x07"), "a\tb\n\\u{7}");
    }

    #[test]
    fn escaped_json_means_the_same() {
        let value = "\x1b\x7f\u{9b}\u{202e}é";
        let safe = json(&serde_json::to_string(value).unwrap());
        assert_eq!(safe, r#""\u001b\u007f\u009b\u202eé""#);
        assert_eq!(serde_json::from_str::<String>(&safe).unwrap(), value);
    }
}
