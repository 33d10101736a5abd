//! A child process whose output a test can wait on.

use std::borrow::BorrowMut;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::waiting::{PATIENCE, eventually};

/// A running child. Dropping it kills the child.
#[derive(Debug)]
pub struct Process {
    child: Child,
    command: String,
    stdout: Lines,
    stderr: Lines,
}

/// What a child left behind.
#[derive(Debug)]
pub struct Finished {
    /// How it ended.
    pub status: ExitStatus,
    /// All its standard output, including lines that were waited for.
    pub stdout: String,
    /// All its standard error.
    pub stderr: String,
}

impl Process {
    /// Starts `command` with all three standard streams piped.
    pub fn spawn(mut command: impl BorrowMut<Command>) -> Self {
        let command = command.borrow_mut();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let stdout = Lines::read(child.stdout.take().expect("piped above"));
        let stderr = Lines::read(child.stderr.take().expect("piped above"));
        Self { child, command: format!("{command:?}"), stdout, stderr }
    }

    /// The child's process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Skips lines of standard output until `wanted` accepts one, and returns it.
    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl FnMut(&str) -> bool) -> String {
        let Some(line) = self.stdout.find(wanted) else { self.give_up() };
        line
    }

    /// Waits for a line of standard output that contains `text`.
    #[track_caller]
    pub fn wait_for_line(&mut self, text: &str) -> String {
        self.wait_for(|line| line.contains(text))
    }

    /// Waits for a line of standard output that is JSON and that `wanted` accepts.
    #[track_caller]
    pub fn wait_for_json(&mut self, mut wanted: impl FnMut(&Value) -> bool) -> Value {
        let line = self.wait_for(|line| line.parse().is_ok_and(|value| wanted(&value)));
        line.parse().expect("parsed just now")
    }

    /// Waits for a line of standard error that contains `text`.
    #[track_caller]
    pub fn wait_for_log(&mut self, text: &str) -> String {
        let Some(line) = self.stderr.find(|line| line.contains(text)) else { self.give_up() };
        line
    }

    /// Skips all that is on standard error so far, and returns it.
    pub fn skip_log(&mut self) -> String {
        let skipped: String = self.stderr.unread.try_iter().map(|line| line + "\n").collect();
        self.stderr.read.push_str(&skipped);
        skipped
    }

    /// Writes one line to standard input.
    pub fn write_line(&mut self, line: &str) {
        let stdin = self.child.stdin.as_mut().expect("standard input is open");
        stdin.write_all(format!("{line}\n").as_bytes()).expect("the child reads its input");
    }

    /// Ends standard input.
    pub fn close_stdin(&mut self) {
        self.child.stdin = None;
    }

    /// Whether the child has yet to exit.
    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Kills the child with no chance to say goodbye, and waits until it is gone.
    pub fn kill(&mut self) {
        // Either fails only if the child is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Sends the signal called `name`, such as `STOP`.
    pub fn signal(&self, name: &str) {
        let sent = Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.id())).status();
        assert!(sent.is_ok_and(|status| status.success()), "could not send SIG{name}");
    }

    /// Sends SIGTERM and waits for the child to exit.
    #[track_caller]
    pub fn terminate(&mut self) -> Finished {
        self.signal("TERM");
        self.wait()
    }

    /// Ends standard input and waits for the child to exit.
    #[track_caller]
    pub fn wait(&mut self) -> Finished {
        self.close_stdin();
        let what = format!("the end of {}", self.command);
        let status = eventually(&what, || self.child.try_wait().expect("it is our child"));
        Finished { status, stdout: self.stdout.all(), stderr: self.stderr.all() }
    }

    /// The child's resident memory now. Linux only.
    pub fn resident_kib(&self) -> u64 {
        self.status_field("VmRSS:")
    }

    /// The most resident memory that the child has had. Linux only.
    pub fn peak_resident_kib(&self) -> u64 {
        self.status_field("VmHWM:")
    }

    /// The CPU time of the child's living threads. Linux only.
    pub fn cpu_time(&self) -> Duration {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.id())).expect("it runs");
        let nanos = threads.filter_map(|thread| {
            let stats = std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok()?;
            stats.split(' ').next()?.parse::<u64>().ok()
        });
        Duration::from_nanos(nanos.sum())
    }

    fn status_field(&self, field: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id()));
        let status = status.expect("it runs");
        let value = status.split_whitespace().skip_while(|word| *word != field).nth(1);
        value.and_then(|kib| kib.parse().ok()).unwrap_or_else(|| panic!("no {field} in {status}"))
    }

    #[track_caller]
    fn give_up(&mut self) -> ! {
        self.kill();
        let (stdout, stderr) = (self.stdout.all(), self.stderr.all());
        panic!("{} never printed the line\nstdout:\n{stdout}\nstderr:\n{stderr}", self.command);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// One output stream, drained by a thread so that the child never blocks on it.
#[derive(Debug)]
struct Lines {
    unread: Receiver<String>,
    read: String,
}

impl Lines {
    fn read(stream: impl Read + Send + 'static) -> Self {
        let (sender, unread) = mpsc::channel();
        std::thread::spawn(move || {
            let mut lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Self { unread, read: String::new() }
    }

    fn find(&mut self, mut wanted: impl FnMut(&str) -> bool) -> Option<String> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let left = deadline.checked_duration_since(Instant::now())?;
            let line = self.unread.recv_timeout(left).ok()?;
            self.read.extend([&line, "\n"]);
            if wanted(&line) {
                return Some(line);
            }
        }
    }

    /// Everything up to the end of the stream.
    fn all(&mut self) -> String {
        self.find(|_| false);
        self.read.clone()
    }
}
