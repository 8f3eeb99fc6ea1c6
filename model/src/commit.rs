use jiff::Timestamp;

/// A commit, or a label that stands for one.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Commit {
    pub id: String,
    /// `None` for a label: no repository has told where it belongs.
    pub parents: Option<Vec<String>>,
    /// The committer's date.
    pub date: Option<Timestamp>,
    pub subject: String,
    pub tags: Vec<String>,
}

impl Commit {
    pub fn label(id: &str, date: Option<Timestamp>) -> Self {
        Self { id: id.to_owned(), date, ..Self::default() }
    }

    pub fn known(id: &str, parents: Vec<String>, date: Option<Timestamp>, subject: &str) -> Self {
        Self { parents: Some(parents), subject: subject.to_owned(), ..Self::label(id, date) }
    }

    pub fn is_label(&self) -> bool {
        self.parents.is_none()
    }

    pub fn first_parent(&self) -> Option<&str> {
        Some(self.parents.as_ref()?.first()?)
    }
}

/// A full hash cut to seven digits; anything else as it is.
pub fn short_id(id: &str) -> &str {
    let is_hash = matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hash { &id[..7] } else { id }
}
