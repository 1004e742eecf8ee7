use glob::Pattern;

use crate::Error;

/// Which device profiles to take. The default takes all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    programs: Vec<Pattern>,
    ranks: Vec<u32>,
}

impl Selection {
    /// Takes the programs that match any of the shell patterns, on any of the ranks. An empty list
    /// means all. A trace with no rank in its name counts as rank 0.
    pub fn new(programs: &[String], ranks: &[u32]) -> Result<Self, Error> {
        let compile = |pattern: &String| {
            Pattern::new(pattern)
                .map_err(|it| Error::Pattern { pattern: pattern.clone(), cause: it.msg.into() })
        };
        Ok(Self {
            programs: programs.iter().map(compile).collect::<Result<_, _>>()?,
            ranks: ranks.to_vec(),
        })
    }

    /// Whether it leaves nothing out.
    pub fn is_all(&self) -> bool {
        self.programs.is_empty() && self.ranks.is_empty()
    }

    pub(crate) fn has_program(&self, program: &str) -> bool {
        self.programs.is_empty()
            || self.programs.iter().any(|it| it.as_str() == program || it.matches(program))
    }

    pub(crate) fn has_rank(&self, rank: Option<u32>) -> bool {
        self.ranks.is_empty() || self.ranks.contains(&rank.unwrap_or(0))
    }
}
