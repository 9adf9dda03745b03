//! Telling columns of dates and times from other text, and which way they run.

use super::cell::Cell;
use super::{Column, Values};

/// Under these names, anything is a date, even a number such as 20240301.
const NAMES: [&str; 3] = ["date", "datetime", "timestamp"];

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const DAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const FILLERS: [&str; 14] = ["t", "z", "am", "pm", "utc", "gmt", "st", "nd", "rd", "th", "of", "at", "q", "w"];

impl Column {
    /// Whether the column holds dates or times, by its name or by all its cells.
    pub fn holds_dates(&self) -> bool {
        NAMES.iter().any(|name| name.eq_ignore_ascii_case(&self.name))
            || matches!(&self.values, Values::Text(texts) if texts.iter().all(|text| is_date(text) || Cell::read(text) == Cell::Gap))
    }

    /// Whether these dates fall from row to row, however their days and months are read.
    pub fn runs_backwards(&self) -> bool {
        let runs = |keys: &mut dyn Iterator<Item = [f64; 4]>| {
            let (mut rises, mut falls, mut last) = (false, false, None);
            for key in keys {
                let before = last.replace(key).unwrap_or(key);
                (rises, falls) = (rises || key > before, falls || key < before);
                if rises && falls {
                    break;
                }
            }
            (rises, falls)
        };
        let readings = match &self.values {
            Values::Numbers(values) => {
                vec![runs(&mut values.iter().filter(|value| !value.is_nan()).map(|&value| [value; 4]))]
            }
            Values::Text(texts) => {
                let sample = || texts.iter().step_by(1 + texts.iter().len() / ORDER_SAMPLE);
                [false, true].map(|day_first| runs(&mut sample().filter_map(|text| order_key(text, day_first)))).into()
            }
        };
        readings.contains(&(false, true)) && !readings.contains(&(true, false))
    }
}

/// Dates looked at for their order.
const ORDER_SAMPLE: usize = 1000;

/// The year, month, day and time of day, or as many of them as there are, so that later is larger.
fn order_key(text: &str, day_first: bool) -> Option<[f64; 4]> {
    let month = |word: &str| {
        MONTHS.iter().position(|name| word.get(..3).is_some_and(|start| name[..3].eq_ignore_ascii_case(start)))
    };
    let words = || text.split(|c: char| !c.is_alphabetic());
    let (date, time) = text.split_at(
        text.find(':').map_or(text.len(), |colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len()),
    );
    let numbers = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect::<Vec<f64>>()
    };
    let has = |wanted: &str| words().any(|word| word.eq_ignore_ascii_case(wanted));
    let mut clock = numbers(time);
    if let Some(hour) = clock.first_mut().filter(|_| has("am") || has("pm")) {
        *hour = *hour % 12.0 + if has("pm") { 12.0 } else { 0.0 };
    }
    let seconds: f64 = clock.iter().zip([3600.0, 60.0, 1.0]).map(|(count, unit)| count * unit).sum();
    let fraction =
        time.split_once(['.', ',']).map(|parts| parts.1.chars().take_while(char::is_ascii_digit).collect::<String>());
    let seconds = seconds + fraction.and_then(|digits| format!("0.{digits}").parse().ok()).unwrap_or(0.0);
    let [year, month, day] = match (&numbers(date)[..], words().find_map(month).map(|month| month as f64)) {
        ([], _) if clock.is_empty() => return None,
        (&[year, day, ..], Some(month)) if year > 31.0 => [year, month, day],
        (&[day, year, ..], Some(month)) => [year, month, day],
        (&[year], Some(month)) => [year, month, 0.0],
        (&[year, month, day, ..], None) if year > 31.0 => [year, month, day],
        (&[a, b, year, ..], None) => {
            if day_first {
                [year, b, a]
            } else {
                [year, a, b]
            }
        }
        (&[a, b], None) => {
            if a > 31.0 {
                [a, b, 0.0]
            } else {
                [b, a, 0.0]
            }
        }
        (other, _) => [other.first().copied().unwrap_or(0.0), 0.0, 0.0],
    };
    Some([year, month, day, seconds])
}

fn is_date(text: &str) -> bool {
    let starts = |names: &[&str], word: &str| {
        word.len() >= 3
            && names.iter().any(|name| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
    };
    let is_time = text.contains(':');
    let (mut has_month, mut has_words) = (false, false);
    for word in text
        .split(|c: char| c.is_ascii_digit() || "-/.,:+ \u{a0}\u{202f}年月日".contains(c))
        .filter(|word| !word.is_empty())
    {
        let is_month = starts(&MONTHS, word);
        let is_zone = is_time && (3..=4).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_uppercase());
        if !(is_month
            || is_zone
            || starts(&DAYS, word)
            || FILLERS.iter().any(|filler| filler.eq_ignore_ascii_case(word)))
        {
            return false;
        }
        (has_month, has_words) = (has_month || is_month, true);
    }
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty());
    let is_year = |number: &str| number.len() == 4 && (number.starts_with("19") || number.starts_with("20"));
    match [numbers.next(), numbers.next(), numbers.next()] {
        [None, ..] => false,
        _ if has_month || is_time => true,
        // A month or a quarter of a year, or 20240301T0930. `10-20` is a range.
        [Some(first), Some(second), None] => {
            let is_part = |year, part: &str| is_year(year) && part.len() <= 2;
            is_part(first, second) || is_part(second, first) || (first.len() == 8 && has_words)
        }
        // `1,23,456.5` is a number that is grouped in a way that cells are not read in.
        [_, _, third] => third.is_some() && !text.contains(','),
    }
}

#[cfg(test)]
#[test]
fn dates_are_told_from_other_text() {
    let dates = "2024-03-01|1/3/24|01.03.2024|2024-03-01T09:30:00+01:00|1 Mar 2024|March 1st, 2024|Mar-24|9:30 AM|\
                 Fri, 01 Mar 2024 09:30:00 CET|2024-03|03/2024|2024Q1|2024-W09|20240301T0930|2024年3月1日";
    assert_eq!(dates.split('|').find(|text| !is_date(text)), None);
    assert_eq!(
        "May|10-20|5 kg|3%|A-1-2|t1|1,23,456.5|1/2|(1.5)|-|$1,200.50".split('|').find(|text| is_date(text)),
        None
    );
}

#[cfg(test)]
#[test]
fn dates_run_backwards_only_if_no_reading_has_them_rise() {
    let runs_backwards = |dates: &str| {
        let mut texts = super::Texts::default();
        dates.split('|').for_each(|date| texts.push(date));
        Column { name: "day".into(), values: Values::Text(texts) }.runs_backwards()
    };
    let falling = "2024-03-02|2024-03-01|2023-12-31;01/02/2024|12/29/2023;2.2.24|1.2.24|31.1.24;Feb 1, 2024|Jan 31, 2024;\
                   1 Apr 2024|29 Mar 2024;1:00 PM|12:30 PM||11:00 AM;9:30:00.5|9:30:00.25;2024Q1|2023Q4;2024-03-01T10:00:00Z|2024-03-01T09:00:00Z";
    for dates in falling.split(';') {
        assert!(runs_backwards(dates), "{dates}");
        assert!(!runs_backwards(&dates.rsplit('|').collect::<Vec<_>>().join("|")), "{dates}");
    }
    assert!(!runs_backwards("02/01/2024|01/02/2024") && !runs_backwards("2024-03-01|2024-03-01"));
}
