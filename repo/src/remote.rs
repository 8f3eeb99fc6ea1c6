//! Remote addresses, which often hold a token.

/// The web address of a remote. A local path has none.
pub(crate) fn public_url(remote: &str) -> Option<String> {
    let (scheme, rest) = match remote.split_once("://") {
        Some(("file", _)) => return None,
        Some((scheme, rest)) => (scheme, rest.to_owned()),
        None => (
            "ssh",
            remote
                .split_once(':')
                .filter(|(host, _)| host.len() > 1 && !host.contains('/'))
                .map(|(host, path)| format!("{host}/{path}"))?,
        ),
    };
    // A password may hold any character, so all that precedes the last `@` goes.
    let address = rest.rsplit('@').next()?.split(['?', '#']).next()?;
    let (host, path) = address.split_once('/')?;
    let path = path.trim_matches('/').trim_end_matches(".git");
    Some(match scheme {
        "http" | "https" => format!("{scheme}://{host}/{path}"),
        _ => format!("https://{}/{path}", host.split(':').next()?),
    })
}

/// A message with the user and password taken out of each address in it.
pub(crate) fn without_credentials(message: &str) -> String {
    let words = message.split_inclusive(char::is_whitespace).map(|word| match (word.find("://"), word.rfind('@')) {
        (Some(scheme), Some(at)) if scheme < at => format!("{}{}", &word[..scheme + 3], &word[at + 1..]),
        _ => word.to_owned(),
    });
    words.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_form_of_credential_survives() {
        for remote in [
            "https://x-access-token:secret@example.com/team/app.git",
            "https://user:se/cr@et@example.com/team/app",
            "https://example.com/team/app.git?private_token=secret",
            "git@example.com:team/app.git",
            "ssh://git@example.com:2222/team/app.git",
        ] {
            assert_eq!(public_url(remote).as_deref(), Some("https://example.com/team/app"), "{remote}");
        }
        assert_eq!(
            without_credentials("cannot reach 'https://a:b@example.com/x' now"),
            "cannot reach 'https://example.com/x' now"
        );
    }

    #[test]
    fn local_paths_are_not_published() {
        for remote in ["/srv/app.git", "../app", "file:///srv/app", "C:/src/app"] {
            assert_eq!(public_url(remote), None, "{remote}");
        }
    }
}
