use std::fmt;
use std::str::FromStr;

/// An architecture, by V8's name for it. It selects `archs` and keys such as `run_count_arm`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arch {
    /// 32-bit Arm.
    Arm,
    /// 32-bit x86.
    Ia32,
    /// 64-bit x86.
    #[default]
    X64,
    /// 64-bit Arm.
    Arm64,
    /// 64-bit RISC-V.
    Riscv64,
}

/// A name that is not one of [`Arch::ALL`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not one of arm, ia32, x64, arm64 and riscv64")]
pub struct UnknownArch(String);

impl Arch {
    /// Every supported architecture.
    pub const ALL: &[Self] = &[Self::Arm, Self::Ia32, Self::X64, Self::Arm64, Self::Riscv64];

    /// The architecture that this program was built for.
    pub fn host() -> Result<Self, UnknownArch> {
        let name = std::env::consts::ARCH;
        Self::from_foreign_name(name).ok_or_else(|| UnknownArch(name.to_owned()))
    }

    /// The name that suites use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Arm => "arm",
            Self::Ia32 => "ia32",
            Self::X64 => "x64",
            Self::Arm64 => "arm64",
            Self::Riscv64 => "riscv64",
        }
    }

    /// Reads a name as other tools write it.
    pub(crate) fn from_foreign_name(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "x86_64" | "x86-64" | "amd64" => Some(Self::X64),
            "x86" | "i386" | "i686" => Some(Self::Ia32),
            "aarch64" => Some(Self::Arm64),
            other => other.parse().ok(),
        }
    }
}

impl FromStr for Arch {
    type Err = UnknownArch;

    fn from_str(name: &str) -> Result<Self, UnknownArch> {
        let known = Self::ALL.iter().find(|arch| arch.name() == name);
        known.copied().ok_or_else(|| UnknownArch(name.to_owned()))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[cfg(test)]
#[test]
fn every_supported_host_has_its_v8_name() {
    let hosts = ["arm", "x86", "x86_64", "aarch64", "riscv64"].map(Arch::from_foreign_name);
    assert_eq!(hosts.into_iter().flatten().collect::<Vec<_>>(), Arch::ALL);
    assert_eq!(Arch::from_foreign_name("s390x"), None);
}
