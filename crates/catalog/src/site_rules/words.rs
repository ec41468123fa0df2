//! Looking for listed words in a name.

use std::collections::HashSet;

use crate::model::WordList;

/// How many neighbouring words may be written together, as in `one_time_code`.
const MAX_JOINED: usize = 3;
/// Characters that a page can put inside a word without changing how it reads.
const INVISIBLE: [char; 6] = ['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}'];

/// A [`WordList`] in lower case.
#[derive(Clone, Debug)]
pub(super) struct Words {
    parts: Vec<String>,
    words: HashSet<String>,
    except: HashSet<String>,
}

impl Words {
    pub fn new(list: &WordList) -> Self {
        fn lower<T: FromIterator<String>>(words: &[String]) -> T {
            words.iter().map(|word| word.to_lowercase()).collect()
        }
        Self { parts: lower(&list.parts), words: lower(&list.words), except: lower(&list.except) }
    }

    pub fn found_in(&self, name: &str) -> bool {
        let name = name.replace(INVISIBLE, "");
        let runs = || name.split(|it: char| !it.is_alphabetic()).filter(|run| !run.is_empty());

        let kept: Vec<_> = runs().map(str::to_lowercase).filter(|run| !self.except.contains(run)).collect();
        let text = kept.join(" ");
        if self.parts.iter().any(|part| text.contains(part)) {
            return true;
        }
        let words: Vec<_> = runs().flat_map(camel_case_words).collect();
        (1..=MAX_JOINED)
            .flat_map(|count| words.windows(count))
            .any(|joined| self.words.contains(&joined.concat()))
    }
}

/// The words of a run of letters, in lower case: `userPINCode` gives user, pin and code.
fn camel_case_words(run: &str) -> Vec<String> {
    let bytes = run.as_bytes();
    let is_lower = |index: usize| bytes.get(index).is_some_and(u8::is_ascii_lowercase);
    let starts_word =
        |&index: &usize| bytes[index].is_ascii_uppercase() && (is_lower(index - 1) || is_lower(index + 1));
    let mut start = 0;
    let ends = (1..bytes.len()).filter(starts_word).chain([bytes.len()]);
    ends.map(|end| run[std::mem::replace(&mut start, end)..end].to_lowercase()).collect()
}
