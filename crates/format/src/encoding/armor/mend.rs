//! Making damaged armor decodable, with every later byte in its place.
//!
//! Base64 has no way to find its footing again: one digit more or less shifts all that follows.
//! But rot changes characters without moving them, and lines are all of one shape. So between two
//! good lines that lie a whole number of lines apart, the column says what each character was.

use std::collections::BTreeMap;

use super::syntax::{END, LINE_DIGITS, all_digits, is_digit, is_filler, run_of};

/// How far to look for the next good line. A fixed amount keeps the result from depending on reads.
pub(super) const WINDOW: usize = 64 * 1024;

/// A line is a separator, then digits. The first separator ends the begin marker's line.
struct Shape {
    separator: Vec<u8>,
    digits: usize,
}

impl Shape {
    /// The commonest shape in `text`. One sighting is enough only for our own width.
    fn learn(mut text: &[u8]) -> Option<Self> {
        let mut sightings = BTreeMap::new();
        while !text.is_empty() {
            let (separator, rest) = text.split_at(run_of(text, is_filler));
            let digits = run_of(rest, is_digit);
            if !separator.is_empty() && digits > 0 && separator.len() + digits < WINDOW / 4 {
                *sightings
                    .entry((separator, digits))
                    .or_insert(usize::from(digits == LINE_DIGITS)) += 1;
            }
            text = &text[(separator.len() + digits).max(1)..];
        }
        let ((separator, digits), count) = sightings.into_iter().max_by_key(|(_, count)| *count)?;
        (count > 1).then(|| Self { separator: separator.to_vec(), digits })
    }

    fn len(&self) -> usize {
        self.separator.len() + self.digits
    }

    fn starts(&self, text: &[u8]) -> bool {
        let line = text.get(..self.len()).and_then(|line| line.strip_prefix(&*self.separator));
        line.is_some_and(all_digits)
    }

    /// The digits that the current line still lacks, after `digits_before` in all.
    fn rest_of_line(&self, digits_before: u64) -> usize {
        (digits_before.next_multiple_of(self.digits as u64) - digits_before) as usize
    }

    /// Gives each character the class of its column.
    fn impose(&self, text: &mut [u8], rest_of_line: usize) {
        let columns = (0..self.len()).cycle().skip(self.len() - rest_of_line);
        for (byte, column) in text.iter_mut().zip(columns) {
            match self.separator.get(column) {
                Some(&filler) => *byte = filler,
                None if !is_digit(*byte) => *byte = b'A',
                None => {}
            }
        }
    }
}

/// What ends a stretch of text that is not made of good lines.
#[derive(Clone, Copy, PartialEq)]
enum Boundary {
    GoodLine,
    Marker,
    EndOfInput,
    EndOfWindow,
}

/// How much text is fit to be decoded.
pub(super) struct Vetted {
    pub len: usize,
    pub was_damaged: bool,
    /// Whether nothing of the body follows.
    pub is_last: bool,
}

#[derive(Default)]
pub(super) struct Mender {
    shape: Option<Shape>,
}

impl Mender {
    /// Mends the start of `text` in place. It is a whole window, or all that is left of the input.
    pub fn vet(&mut self, text: &mut [u8], digits_before: u64) -> Vetted {
        if self.shape.is_none() {
            self.shape = Shape::learn(text);
        }
        let shape = self.shape.as_ref();
        let rest = shape.map_or(0, |shape| shape.rest_of_line(digits_before));
        if let Some(shape) = shape.filter(|shape| rest == 0 && shape.starts(text)) {
            let good = text.chunks(shape.len()).take_while(|line| shape.starts(line)).count();
            return Vetted { len: good * shape.len(), was_damaged: false, is_last: false };
        }

        let (len, boundary) = next_boundary(text, shape, rest);
        let is_last = matches!(boundary, Boundary::Marker | Boundary::EndOfInput);
        let stretch = &mut text[..len];
        let padding = if is_last { padding_len(stretch, shape) } else { 0 };
        let (stretch, padding) = stretch.split_at_mut(len - padding);
        let count = |class: fn(u8) -> bool| stretch.iter().filter(|&&byte| class(byte)).count();
        let foreign = stretch.len() - count(is_digit) - count(is_filler);
        let digits = digits_before + count(is_digit) as u64;
        let ends_a_line = shape.is_some_and(|shape| shape.rest_of_line(digits) == 0);
        let adds_up = match boundary {
            Boundary::GoodLine => ends_a_line,
            Boundary::Marker => {
                let pads = padding.iter().filter(|&&byte| byte == b'=').count();
                (digits + pads as u64).is_multiple_of(4)
            }
            Boundary::EndOfInput | Boundary::EndOfWindow => foreign == 0,
        };
        let in_place = shape.filter(|shape| {
            boundary != Boundary::GoodLine
                || (len >= rest && (len - rest).is_multiple_of(shape.len()))
        });

        let was_damaged = foreign > 0 || (!adds_up && in_place.is_some());
        match in_place {
            _ if !was_damaged => {}
            Some(shape) if boundary != Boundary::Marker || !adds_up || foreign % 4 == 0 => {
                shape.impose(stretch, rest);
            }
            // Characters were added or dropped, or there are no columns to go by.
            _ => {
                let stand_in = if adds_up && shape.is_some() { b' ' } else { b'A' };
                let strangers = stretch.iter_mut().filter(|b| !is_digit(**b) && !is_filler(**b));
                strangers.for_each(|byte| *byte = stand_in);
            }
        }
        Vetted { len, was_damaged, is_last }
    }
}

fn next_boundary(text: &[u8], shape: Option<&Shape>, rest_of_line: usize) -> (usize, Boundary) {
    let has_all = text.len() < WINDOW;
    let searched = if has_all { text.len() } else { WINDOW / 2 };
    for at in 0..searched {
        let ahead = &text[at..];
        if ahead[0] == b'-' && (ahead.starts_with(&END[..5]) || END.starts_with(ahead)) {
            return (at, Boundary::Marker);
        }
        let is_good = |shape: &Shape| {
            ahead[0] == shape.separator[0]
                && shape.starts(ahead)
                && ahead[shape.len()..].starts_with(&shape.separator)
        };
        if at > 0 && shape.is_some_and(is_good) {
            return (at, Boundary::GoodLine);
        }
    }
    if has_all {
        return (searched, Boundary::EndOfInput);
    }
    // Short of what was searched, so that the padding stays with the marker.
    let step = shape.map_or(1, Shape::len);
    (rest_of_line + (WINDOW / 4 / step).max(1) * step, Boundary::EndOfWindow)
}

/// The length of what follows the body's last digit: padding, and a separator, which may be damaged.
fn padding_len(stretch: &[u8], shape: Option<&Shape>) -> usize {
    let is_tail = |byte: &&u8| is_filler(**byte) || **byte == b'=';
    let tail_before = |end: usize| end + stretch.iter().rev().skip(end).take_while(is_tail).count();
    let separator = shape.map_or(0, |shape| shape.separator.len()).min(stretch.len());
    let has_stranger = stretch[stretch.len() - separator..]
        .iter()
        .any(|&byte| !is_digit(byte) && !is_tail(&&byte));
    tail_before(if has_stranger { separator } else { 0 })
}
