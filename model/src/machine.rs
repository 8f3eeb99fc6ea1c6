use std::collections::{BTreeMap, BTreeSet};

/// Where results were measured. Results are only compared within one name and one hardware.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Machine {
    pub name: String,
    /// What does not change between boots: the model, then a comma and the rest. Empty if unknown.
    pub hardware: String,
    /// What names this machine's history: the name, with the hardware where several share it.
    pub label: String,
}

impl Machine {
    pub fn new(name: &str, hardware: &str) -> Self {
        Self { name: name.to_owned(), hardware: hardware.to_owned(), label: name.to_owned() }
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.label == name
    }

    /// Labels the machines so that different hardware under one name has different histories. Hardware
    /// that is known in part or not at all, as from an import, joins the one history that it fits.
    pub fn tell_apart<'a>(machines: impl IntoIterator<Item = &'a mut Machine>) {
        let machines: Vec<&mut Machine> = machines.into_iter().collect();
        let mut kinds: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for machine in &machines {
            if !kinds.get(&machine.name).is_some_and(|known| known.contains(&machine.hardware)) {
                kinds.entry(machine.name.clone()).or_default().insert(machine.hardware.clone());
            }
        }
        for kinds in kinds.values_mut() {
            let all = kinds.clone();
            kinds.retain(|kind| !all.iter().any(|fuller| fits(kind, fuller) && !fits(fuller, kind)));
        }
        fn model(hardware: &str) -> &str {
            hardware.split(',').next().unwrap_or(hardware)
        }
        for machine in machines {
            let Machine { name, hardware, label } = machine;
            let kinds = &kinds[name];
            let fitting: Vec<&String> = kinds.iter().filter(|kind| kinds.len() > 1 && fits(hardware, kind)).collect();
            *label = match fitting[..] {
                [] => name.clone(),
                [kind] if kinds.iter().filter(|other| model(other) == model(kind)).count() == 1 => {
                    format!("{name} [{}]", model(kind))
                }
                [kind] => format!("{name} [{kind}]"),
                _ if hardware.is_empty() => name.clone(),
                _ => format!("{name} [{hardware}]"),
            };
        }
    }
}

/// Whether all that one description says is in the other, which may add a CPU's signature.
fn fits(partial: &str, full: &str) -> bool {
    let is_said = |part: &str| {
        full.split(", ")
            .any(|said| said.strip_prefix(part).is_some_and(|more| more.is_empty() || more.starts_with(" (")))
    };
    partial.is_empty() || partial.split(", ").all(is_said)
}

#[cfg(test)]
mod tests {
    use super::Machine;

    fn labels<const N: usize>(machines: [(&str, &str); N]) -> [String; N] {
        let mut machines = machines.map(|(name, hardware)| Machine::new(name, hardware));
        Machine::tell_apart(&mut machines);
        machines.map(|machine| machine.label)
    }

    #[test]
    fn two_cpu_models_under_one_runner_label_are_two_histories() {
        let found =
            labels([("ci", "EPYC 7763, 4 cores"), ("ci", "Xeon 8370C, 4 cores"), ("lab", "EPYC 7763, 4 cores")]);
        assert_eq!(found, ["ci [EPYC 7763]", "ci [Xeon 8370C]", "lab"]);
        assert_eq!(labels([("ci", "M3, 8 cores"), ("ci", "M3, 4 cores")]), ["ci [M3, 8 cores]", "ci [M3, 4 cores]"]);
    }

    #[test]
    fn imported_results_join_the_only_hardware_of_their_name() {
        assert_eq!(labels([("lab", ""), ("lab", "M3, 8 cores")]), ["lab", "lab"]);
        let found = labels([("ci", "EPYC, linux"), ("ci", "EPYC (25.1), 4 cores, linux"), ("ci", "Xeon, linux")]);
        assert_eq!(found, ["ci [EPYC (25.1)]", "ci [EPYC (25.1)]", "ci [Xeon]"]);
    }
}
