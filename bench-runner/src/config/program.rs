//! What a benchmark runs: a command, a script or a kernel.

use benchsweep_kernels::Kernel;
use benchsweep_model::digest;
use toml::Spanned;

use super::error::{Flaw, Problem};
use super::template::Template;
use super::{Device, raw};

#[derive(Clone, Debug)]
pub(crate) enum Program {
    Words(Vec<Template>),
    Script(Template),
    Kernel(Kernel),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Wall,
    Lines,
    /// A format that `import` reads. The tool names its own benchmarks.
    Tool(&'static str),
}

impl Format {
    pub(super) fn named(name: &str) -> Result<Self, Flaw> {
        let tools = benchsweep_formats::format_names().into_iter().map(Self::Tool);
        let all: Vec<Self> = [Self::Wall, Self::Lines].into_iter().chain(tools).collect();
        let found = all.iter().copied().find(|format| format.name() == name);
        found.ok_or_else(|| Flaw::unknown("format", name, all.iter().map(|format| format.name())))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Wall => "wall",
            Self::Lines => "lines",
            Self::Tool(name) => name,
        }
    }

    /// criterion is told by a variable where to put its folder.
    pub(crate) fn is_criterion(self) -> bool {
        matches!(self, Self::Tool("criterion" | "criterion-dir"))
    }
}

pub(super) fn check(raw: &raw::Benchmark, placeholders: &[&str]) -> Result<Program, Problem> {
    match (&raw.command, &raw.kernel) {
        (Some(command), None) => {
            let is_script = raw.shell.as_ref().is_some_and(|shell| *shell.get_ref());
            parse_command(command.get_ref(), is_script, placeholders).map_err(|flaw| flaw.at(command))
        }
        (None, Some(name)) => {
            let known = Kernel::ALL.iter().map(|kernel| kernel.name());
            let kernel =
                Kernel::named(name.get_ref()).ok_or_else(|| Flaw::unknown("kernel", name.get_ref(), known).at(name))?;
            if let Some(axis) = raw.grid.keys().find(|axis| !kernel.parameters().contains(&axis.get_ref().as_str())) {
                return Err(Flaw::unknown("parameter", axis.get_ref(), kernel.parameters().iter().copied()).at(axis));
            }
            let is_on_gpu = raw.device.as_ref().is_some_and(|device| *device.get_ref() == Device::Gpu);
            if let Some(threads) = raw.grid.keys().find(|axis| is_on_gpu && axis.get_ref() == "threads") {
                return Err(Problem::new(threads, "a GPU chooses its own threads", "remove this axis"));
            }
            if raw.shell.is_some() || raw.format.is_some() || raw.results.is_some() || raw.instructions {
                return Err(Problem::new(
                    name,
                    "a kernel has no `shell`, `format`, `results` or `instructions`",
                    "remove them",
                ));
            }
            Ok(Program::Kernel(kernel))
        }
        _ => Err(Problem::new(
            &raw.name,
            "a benchmark needs either `command` or `kernel`",
            "give it exactly one of them",
        )),
    }
}

fn parse_command(command: &str, is_script: bool, placeholders: &[&str]) -> Result<Program, Flaw> {
    if command.trim().is_empty() {
        return Err(Flaw::new("the command is empty", "write it as in command = \"./sort {n}\""));
    }
    if is_script {
        return Template::parse(command, placeholders).map(Program::Script);
    }
    let words =
        shell_words::split(command).map_err(|_| Flaw::new("a quote in the command is not closed", "close it"))?;
    let is_bare = |word: &&String| command.split_whitespace().any(|bare| bare == *word);
    let is_operator = |word: &&String| ["|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"].contains(&word.as_str());
    if let Some(operator) = words.iter().filter(is_operator).find(is_bare) {
        return Err(Flaw::new(
            format!("`{operator}` needs a shell"),
            "add shell = true, or put it in quotes to pass it on",
        ));
    }
    if words.is_empty() {
        return Err(Flaw::new("the command is only a comment", "remove the #"));
    }
    words.iter().map(|word| Template::parse(word, placeholders)).collect::<Result<_, _>>().map(Program::Words)
}

pub(super) fn definition(raw: &raw::Benchmark, format: Format, build: Option<&str>) -> String {
    let text = |key: &Option<Spanned<String>>| key.as_ref().map(|text| text.get_ref().clone()).unwrap_or_default();
    let mut parts = match &raw.kernel {
        // A kernel's code is benchsweep's own.
        Some(kernel) => vec![kernel.get_ref().clone(), env!("CARGO_PKG_VERSION").to_owned()],
        None => {
            let shell = raw.shell.as_ref().is_some_and(|shell| *shell.get_ref());
            vec![
                text(&raw.command),
                shell.to_string(),
                format.name().to_owned(),
                text(&raw.results),
                build.unwrap_or("").to_owned(),
            ]
        }
    };
    parts.extend(raw.env.iter().map(|(name, value)| format!("{name}={}", value.0)));
    digest(parts)
}
