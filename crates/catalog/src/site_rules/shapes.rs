//! Values that look like secrets whatever field holds them.

use std::ops::RangeInclusive;

/// `{"` in base64, which every JWT starts with.
const JWT_START: &str = "eyJ";
/// Words and version numbers seldom mix letters and digits for this long.
const MIN_MIXED_RUN: usize = 6;
const CARD_DIGITS: RangeInclusive<usize> = 13..=19;

pub(super) fn is_secret(value: &str, token_min_length: u32) -> bool {
    runs(value, "_-.").any(is_jwt)
        || runs(value, "_-+/=").any(|run| run.len() >= token_min_length as usize && is_random(run))
        || value.split(|it: char| !it.is_ascii_digit() && !" -\u{a0}".contains(it)).any(is_card_number)
}

/// The stretches of ASCII letters, digits and `punctuation`.
fn runs<'a>(text: &'a str, punctuation: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(move |it: char| !it.is_ascii_alphanumeric() && !punctuation.contains(it))
}

fn is_jwt(run: &str) -> bool {
    run.starts_with(JWT_START) && run.matches('.').count() >= 2
}

fn is_random(token: &str) -> bool {
    runs(token, "").any(|run| {
        run.len() >= MIN_MIXED_RUN
            && run.contains(|it: char| it.is_ascii_digit())
            && run.contains(|it: char| it.is_ascii_alphabetic())
    })
}

fn is_card_number(run: &str) -> bool {
    let digits = || run.chars().rev().filter_map(|it| it.to_digit(10));
    let luhn = |(index, digit): (usize, u32)| if index % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 };
    CARD_DIGITS.contains(&digits().count()) && digits().enumerate().map(luhn).sum::<u32>() % 10 == 0
}
