use std::collections::BTreeSet;
use std::str::FromStr;

/// The size of the kernel's default CPU mask.
const CPU_COUNT: usize = 1024;

/// One or more CPUs, written as the kernel writes them: `3`, or `0-1,4-5`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CpuList(BTreeSet<usize>);

/// A text that is not a [`CpuList`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a core below {CPU_COUNT}, or a list of them like 0-1,4")]
pub struct BadCpuList(String);

impl CpuList {
    #[cfg(target_os = "linux")]
    pub(crate) fn of_one(cpu: usize) -> Self {
        Self([cpu].into())
    }

    /// The CPUs' numbers, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().copied()
    }
}

impl FromStr for CpuList {
    type Err = BadCpuList;

    fn from_str(text: &str) -> Result<Self, BadCpuList> {
        let number = |text: &str| text.trim().parse::<usize>().ok().filter(|&cpu| cpu < CPU_COUNT);
        let mut cpus = BTreeSet::new();
        for part in text.split(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            match (number(first), number(last)) {
                (Some(first), Some(last)) if first <= last => cpus.extend(first..=last),
                _ => return Err(BadCpuList(text.to_owned())),
            }
        }
        Ok(Self(cpus))
    }
}
