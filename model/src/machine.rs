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

    /// Labels the machines so that different hardware under one name has different histories.
    /// Unknown hardware, as from an import, joins the name's history as long as there is only one.
    pub fn tell_apart<'a>(machines: impl IntoIterator<Item = &'a mut Machine>) {
        let machines: Vec<&mut Machine> = machines.into_iter().collect();
        let mut kinds: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for machine in machines.iter().filter(|machine| !machine.hardware.is_empty()) {
            kinds.entry(machine.name.clone()).or_default().insert(machine.hardware.clone());
        }
        fn model(hardware: &str) -> &str {
            hardware.split(',').next().unwrap_or(hardware)
        }
        for machine in machines {
            let Machine { name, hardware, label } = machine;
            *label = match kinds.get(name) {
                Some(kinds) if kinds.len() > 1 && !hardware.is_empty() => {
                    let model_tells = kinds.iter().filter(|kind| model(kind) == model(hardware)).count() == 1;
                    format!("{name} [{}]", if model_tells { model(hardware) } else { hardware })
                }
                _ => name.clone(),
            };
        }
    }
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
    }
}
