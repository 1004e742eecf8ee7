//! A script that runs its job again may print nothing known, but it prints its own first line again.

/// A shorter line, such as a date, may as well close a script as open it.
const LEAST_LETTERS: usize = 12;
/// How many lines are looked at: at the start of the file, and after each end.
const LINES_SOUGHT: u32 = 80;

pub(super) struct FirstLine {
    letters: Option<String>,
    lines_left: u32,
    has_ended: bool,
}

impl Default for FirstLine {
    fn default() -> Self {
        Self { letters: None, lines_left: LINES_SOUGHT, has_ended: false }
    }
}

impl FirstLine {
    pub(super) fn is_sought(&self) -> bool {
        self.lines_left > 0
    }

    /// `is_end` says that a launcher reports an end on this line.
    pub(super) fn comes_again(&mut self, text: &str, is_end: bool) -> bool {
        if is_end {
            (self.has_ended, self.lines_left) = (true, LINES_SOUGHT);
            return false;
        } else if !self.is_sought() {
            return false;
        }
        self.lines_left -= 1;
        let letters: String = text.chars().filter(|it| it.is_alphabetic()).take(200).collect();
        if self.has_ended {
            return self.letters.as_ref() == Some(&letters);
        } else if letters.len() >= LEAST_LETTERS {
            (self.letters, self.lines_left) = (Some(letters), 0);
        }
        false
    }
}
