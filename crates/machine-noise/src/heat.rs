use std::fmt;

use crate::Snapshot;
use crate::snapshot::{SUPPLIES, ZONES};

/// Qualcomm's kernels also make thermal zones of voltages, currents and fixed limits.
const NO_THERMOMETERS: [&str; 6] = ["lmh", "vbat", "ibat", "vph", "bcl", "trip"];

/// A sensor's reading. It displays as `41.5 °C at battery`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Temperature {
    /// Degrees Celsius.
    pub celsius: f64,
    /// The sensor's name.
    pub sensor: String,
}

impl Snapshot {
    /// The hottest of the battery and the thermal zones.
    pub fn hottest(&self) -> Option<Temperature> {
        let reading = |(folder, line): (&str, &str)| {
            let is_zone = folder.starts_with(ZONES);
            let sensor =
                self.get(folder, "type").filter(|_| is_zone).or(folder.rsplit('/').next())?;
            // `soc` alone is the state of charge.
            if sensor == "soc" || NO_THERMOMETERS.iter().any(|word| sensor.contains(word)) {
                return None;
            }
            // Zones should give thousandths of a degree, but some give tenths or whole ones.
            let celsius = match line.parse::<f64>().ok()? {
                value if value >= 1500.0 => value / 1000.0,
                value if value >= 150.0 || !is_zone => value / 10.0,
                value => value,
            };
            (celsius > 0.0 && celsius < 150.0)
                .then(|| Temperature { celsius, sensor: sensor.to_owned() })
        };
        let readings =
            self.each(ZONES, "temp").chain(self.each(SUPPLIES, "temp")).filter_map(reading);
        readings.max_by(|a, b| a.celsius.total_cmp(&b.celsius))
    }
}

impl fmt::Display for Temperature {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:.1} °C at {}", self.celsius, self.sensor)
    }
}

#[cfg(test)]
#[test]
fn each_scale_is_read_and_what_is_no_thermometer_is_not() {
    let zone = |kind, value| {
        format!("{ZONES}/thermal_zone1/type {kind}\n{ZONES}/thermal_zone1/temp {value}\n")
    };
    let hottest = |text: String| Snapshot::parse(&text).hottest().map(|it| it.to_string());
    for value in [41_000, 410, 41] {
        assert_eq!(hottest(zone("cpu", value)).unwrap(), "41.0 °C at cpu");
    }
    for (kind, value) in
        [("lmh-dcvs-00", 75_000), ("soc", 100), ("cpu", -273_000), ("cpu", 274_000)]
    {
        assert_eq!(
            hottest(zone(kind, value) + SUPPLIES + "/battery/temp 95").unwrap(),
            "9.5 °C at battery"
        );
    }
}
