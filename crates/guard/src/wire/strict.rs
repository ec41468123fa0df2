//! What valid JSON may still not contain, because two parsers could read it differently.

use std::borrow::Cow;

use memchr::memchr2;

use crate::limits::MAX_DEPTH;

/// Checks text that is known to be JSON for repeated keys, deep nesting and numbers out of range.
pub fn check(json: &str) -> Result<(), String> {
    let bytes = json.as_bytes();
    let mut keys: Vec<Cow<'_, str>> = Vec::new();
    // For each open object or array, where its keys start.
    let mut open: Vec<usize> = Vec::new();
    let (mut at, mut last_string) = (0, "");
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'"' => {
                at = string_end(bytes, at);
                last_string = &json[start..at];
            }
            b':' => keys.push(decode(last_string)?),
            b'{' | b'[' if open.len() == MAX_DEPTH => {
                return Err(format!("it nests more than {MAX_DEPTH} deep"));
            }
            b'{' | b'[' => open.push(keys.len()),
            b'}' | b']' => {
                let first = open.pop().unwrap_or_default();
                keys[first..].sort_unstable();
                if let Some(pair) = keys[first..].windows(2).find(|pair| pair[0] == pair[1]) {
                    return Err(format!(
                        "the key {:?} is repeated",
                        pair[0].chars().take(80).collect::<String>()
                    ));
                }
                keys.truncate(first);
            }
            b'0'..=b'9' => {
                at +=
                    bytes[at..].iter().take_while(|it| it.is_ascii_digit() || b".eE+-".contains(it)).count();
                if !json[start..at].parse::<f64>().is_ok_and(f64::is_finite) {
                    return Err("a number is out of range".into());
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        at += found + 1;
        if bytes[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    bytes.len()
}

fn decode(quoted: &str) -> Result<Cow<'_, str>, String> {
    if quoted.contains('\\') {
        serde_json::from_str(quoted).map(Cow::Owned).map_err(|_| "a key is not Unicode".into())
    } else {
        Ok(quoted.trim_matches('"').into())
    }
}
