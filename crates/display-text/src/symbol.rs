/// A symbol of Rust's or C++'s as its source has it, without any hash. Any other stays as it is.
///
/// ```
/// assert_eq!(display_text::demangled("_ZN5codec6encodeEPKci"), "codec::encode(char const*, int)");
/// ```
pub fn demangled(symbol: &str) -> String {
    let as_rust = rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    // Without the prefix, `f` would be read as the type `float`.
    let as_cpp = || {
        cpp_demangle::Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()?.demangle().ok()
    };
    as_rust.or_else(as_cpp).unwrap_or_else(|| symbol.to_owned())
}
