use std::fmt;

/// Where a server listens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// A name, or an IP address without brackets.
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl Address {
    /// Reads `HOST:PORT`, with or without `http://` before it and a path after it.
    ///
    /// ```
    /// let address = live_job::Address::parse("http://[::1]:25999/stacks").unwrap();
    /// assert_eq!(address.to_string(), "[::1]:25999");
    /// ```
    pub fn parse(text: &str) -> Option<Self> {
        let authority = text.strip_prefix("http://").unwrap_or(text).split('/').next()?;
        let (host, port) = authority.rsplit_once(':')?;
        let host = host.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(host);
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte);
        let port = port.parse().ok().filter(|_| !host.is_empty() && host.bytes().all(is_plain))?;
        Some(Self { host: host.to_owned(), port })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') {
            write!(formatter, "[{host}]:{port}")
        } else {
            write!(formatter, "{host}:{port}")
        }
    }
}
