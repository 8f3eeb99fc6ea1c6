//! The caller's end of an SSH connection. It uses the system's OpenSSH, with the user's config and host keys.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use benchsweep_repo::Repo;
use benchsweep_runner::Worker;

use super::visit::{self, Greeting, Manifest, Request, VERSION};
use super::{Event, GRACE, Order, Post};

/// A shell that is not interactive often lacks these.
const USUAL_FOLDERS: &str = "$HOME/.cargo/bin:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin";
/// What a shell exits with for a program that it cannot run, and ssh for a connection that failed.
const NO_PROGRAM: [i32; 2] = [126, 127];
const NO_CONNECTION: i32 = 255;

/// How far a conversation got.
enum Stage {
    Silence,
    Refused(String),
    Greeted,
    Done { is_fine: bool },
}

pub(super) fn run(worker: &Worker, destination: &str, order: &Order, root: &Path, post: &Post) -> Result<(), String> {
    let program = worker.program.as_deref().unwrap_or("benchsweep");
    let quoted = program
        .strip_prefix("~/")
        .map_or(shell_words::quote(program), |rest| format!("\"$HOME\"/{}", shell_words::quote(rest)).into());
    let remote = shell_words::join(["sh", "-c", &format!("PATH=\"$PATH:{USUAL_FOLDERS}\"; exec {quoted} work")]);
    let mut ssh = Command::new("ssh");
    // Several connections cannot share the terminal to ask for passwords, and a dead one must be noticed.
    ssh.args(["-T", "-o", "BatchMode=yes", "-o", "ServerAliveInterval=15", "--", destination, &remote]);
    benchsweep_runner::detach(ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
    let mut child = ssh.spawn().map_err(|error| format!("cannot start ssh: {error}; install OpenSSH"))?;
    let (input, output, errors) = (Mutex::new(child.stdin.take()), child.stdout.take(), child.stderr.take());
    let is_over = AtomicBool::new(false);

    let (stage, status) = std::thread::scope(|scope| {
        let notes = errors.into_iter().flat_map(|errors| BufReader::new(errors).split(b'\n').map_while(Result::ok));
        scope.spawn(|| {
            notes.for_each(|line| post.send(Event::Note(String::from_utf8_lossy(&line).trim_end().to_owned())))
        });
        let talk = scope.spawn(|| {
            let mut stage = Stage::Silence;
            // A broken pipe says less than how ssh ends.
            output.map(|output| converse(worker, order, root, (&input, BufReader::new(output)), post, &mut stage));
            is_over.store(true, Ordering::Relaxed);
            stage
        });
        let mut told_to_stop: Option<Instant> = None;
        let status = loop {
            if post.is_interrupted() || is_over.load(Ordering::Relaxed) {
                // While a parcel is being sent there is nothing to save, and the kill below ends it.
                input.try_lock().into_iter().for_each(|mut input| drop(input.take()));
                if told_to_stop.get_or_insert_with(Instant::now).elapsed() > GRACE {
                    child.kill().ok();
                }
            }
            match child.try_wait() {
                Ok(None) => std::thread::sleep(Duration::from_millis(20)),
                ended => break ended.ok().flatten().and_then(|status| status.code()),
            }
        };
        (talk.join().unwrap_or(Stage::Silence), status)
    });
    Err(match (stage, status) {
        _ if post.is_interrupted() => return Ok(()),
        (Stage::Done { is_fine: true }, _) => return Ok(()),
        (Stage::Done { .. }, _) => "not everything could be measured".to_owned(),
        (Stage::Refused(cause), _) => cause,
        (Stage::Greeted, _) => "it was cut off; its finished points are stored, and --missing resumes".to_owned(),
        (Stage::Silence, None | Some(NO_CONNECTION)) => {
            format!("it cannot be reached; see that `ssh {destination}` works without a password")
        }
        (Stage::Silence, Some(code)) if NO_PROGRAM.contains(&code) => {
            format!("it has no `{program}`; install benchsweep there, or give its path as `program` in the [[worker]]")
        }
        (Stage::Silence, _) => format!("its `{program}` is too old to be a worker; install benchsweep {VERSION} there"),
    })
}

fn converse(
    worker: &Worker,
    order: &Order,
    root: &Path,
    (input, mut output): (&Mutex<Option<ChildStdin>>, impl BufRead),
    post: &Post,
    stage: &mut Stage,
) -> io::Result<()> {
    let say = |write: &dyn Fn(&mut ChildStdin) -> io::Result<()>| {
        input
            .lock()
            .ok()
            .and_then(|mut input| input.as_mut().map(write))
            .unwrap_or(Err(io::ErrorKind::BrokenPipe.into()))
    };
    // A login script may print something first.
    let mut lines = output.by_ref().split(b'\n').map_while(Result::ok);
    let Some(Greeting { benchsweep_worker: version }) = lines.find_map(|line| serde_json::from_slice(&line).ok())
    else {
        return Ok(());
    };
    if version.rsplit_once('.').map(|(series, _)| series) != VERSION.rsplit_once('.').map(|(series, _)| series) {
        *stage =
            Stage::Refused(format!("it has benchsweep {version}, and this is {VERSION}; install the same one on both"));
        return Ok(());
    }
    *stage = Stage::Greeted;
    let request = Request { project: root.display().to_string(), machine: worker.name.clone(), order: order.clone() };
    say(&|input| visit::send(input, &request))?;
    let has: Vec<String> = visit::receive(&mut output)?;
    let parcels = match Repo::discover(root)
        .and_then(|repo| repo.map_or(Ok(Vec::new()), |repo| repo.parcels(&order.commits, &has)))
    {
        Ok(parcels) => parcels,
        Err(error) => {
            *stage = Stage::Refused(format!("the commits cannot be sent: {error}"));
            return Ok(());
        }
    };
    let manifest: Manifest = parcels.iter().map(|parcel| (parcel.commits.clone(), parcel.pack.len() as u64)).collect();
    say(&|input| {
        visit::send(input, &manifest).and_then(|()| parcels.iter().try_for_each(|parcel| input.write_all(&parcel.pack)))
    })?;
    drop(parcels);

    let mut line = Vec::new();
    while output.read_until(b'\n', &mut line)? > 0 {
        post.line(0, &std::mem::take(&mut line)).into_iter().for_each(|is_fine| *stage = Stage::Done { is_fine });
    }
    Ok(())
}
