/// What a line's colour says of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tone {
    /// Red: something is wrong.
    Bad,
    /// Green: all is well, or better.
    Good,
    /// Yellow: it needs a look.
    Odd,
}

impl Tone {
    /// The text, between a terminal's codes for this colour and for none.
    pub fn paint(self, text: &str) -> String {
        let code = match self {
            Self::Bad => 31,
            Self::Good => 32,
            Self::Odd => 33,
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }
}
