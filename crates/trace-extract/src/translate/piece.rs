/// A translated part of a pattern.
pub(super) struct Piece {
    pub(super) text: String,
    pub(super) width: Width,
    pub(super) kind: Kind,
    /// Whether it may try matching nothing before it tries matching something.
    pub(super) empty_first: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// One unit, which a repeat can follow directly.
    Atom,
    Anchor,
    Repeat,
}

/// The fewest and the most characters that a piece can match.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Width {
    pub(super) min: u64,
    pub(super) max: u64,
}

impl Width {
    pub(super) const ZERO: Self = Self { min: 0, max: 0 };

    pub(super) fn either(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

impl Piece {
    pub(super) fn atom(text: impl Into<String>, width: Width) -> Self {
        Self { text: text.into(), width, kind: Kind::Atom, empty_first: false }
    }

    pub(super) fn empty() -> Self {
        Self::atom("", Width::ZERO)
    }

    pub(super) fn character(text: impl Into<String>) -> Self {
        Self::atom(text, Width { min: 1, max: 1 })
    }

    pub(super) fn anchor(text: impl Into<String>) -> Self {
        Self { kind: Kind::Anchor, ..Self::atom(text, Width::ZERO) }
    }

    pub(super) fn then(mut self, next: Option<Self>) -> Self {
        if let Some(next) = next {
            self.text.push_str(&next.text);
            self.width.min = self.width.min.saturating_add(next.width.min);
            self.width.max = self.width.max.saturating_add(next.width.max);
            self.empty_first = self.width.min == 0 && (self.empty_first || next.empty_first);
        }
        self
    }

    pub(super) fn or(mut self, other: &Self) -> Self {
        self.text.push('|');
        self.text.push_str(&other.text);
        self.empty_first |= other.empty_first || (self.width.min == 0 && other.width.max > 0);
        self.width = self.width.either(other.width);
        self
    }

    /// Puts the piece in a group that starts with `opening`.
    pub(super) fn within(self, opening: &str) -> Self {
        Self { text: format!("{opening}{})", self.text), kind: Kind::Atom, ..self }
    }
}
