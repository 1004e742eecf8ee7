//! Which of the devices that adb lists to use.

use crate::Error;

/// `listing` is what `adb devices` printed.
pub(crate) fn serial(listing: &str, wanted: Option<&str>) -> Result<String, Error> {
    let lines = listing.lines().filter(|line| {
        !line.starts_with(['*', ' ']) && !line.starts_with("List of") && !line.starts_with("adb ")
    });
    let devices: Vec<_> =
        lines.filter_map(|line| line.split_once('\t').or(line.split_once(' '))).collect();
    let serials = devices.iter().map(|(serial, _)| serial.to_string()).collect();
    let (serial, state) = match (wanted, &devices[..]) {
        (_, []) => return Err(Error::NoDevice),
        (None, [only]) => only,
        (None, _) => return Err(Error::SeveralDevices { serials }),
        (Some(wanted), all) => {
            let found = all.iter().find(|(serial, _)| *serial == wanted);
            found.ok_or(Error::UnknownDevice { serial: wanted.to_owned(), serials })?
        }
    };
    let serial = serial.to_string();
    match state.trim() {
        "device" => Ok(serial),
        "unauthorized" => Err(Error::Unauthorised { serial }),
        other => Err(Error::NotReady { serial, state: other.to_owned() }),
    }
}
