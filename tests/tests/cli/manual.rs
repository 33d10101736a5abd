//! The manual's commands do what it shows.
//!
//! A `console` block is a transcript: `$ ` starts a command, and the lines after it are some of
//! its output, in order, with `…` standing for anything.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use namecast_tests::{Daemon, Process, free_port, namecast, petri};
use tempfile::{TempDir, tempdir};

use crate::cli::shell::Shell;

const README: &str = include_str!("../../../README.md");
const GETTING_STARTED: &str = include_str!("../../../docs/getting-started.md");
const CLI: &str = include_str!("../../../docs/cli.md");
const RELAY: &str = include_str!("../../../docs/relay.md");

#[test]
fn the_getting_started_page_can_be_typed_in() {
    Terminal::open().follow(GETTING_STARTED);
}

#[test]
fn the_page_on_topics_can_be_typed_in() {
    Terminal::open().follow(include_str!("../../../docs/topics.md"));
}

#[test]
fn the_page_on_services_can_be_typed_in() {
    Terminal::open().follow(include_str!("../../../docs/services.md"));
}

#[test]
fn the_page_on_collections_can_be_typed_in() {
    Terminal::open().follow(include_str!("../../../docs/collections.md"));
}

#[test]
fn the_page_on_folders_can_be_typed_in() {
    Terminal::open().follow(include_str!("../../../docs/folders.md"));
}

#[test]
fn the_page_on_relays_can_be_typed_in() {
    Terminal::open()
        .follow(&RELAY.replace("127.0.0.1:9367", &format!("127.0.0.1:{}", free_port())));
}

#[test]
fn the_readme_can_be_typed_in() {
    Terminal::open().follow(README);
}

/// The example itself is run by the storage tests, and as the library's documentation.
#[test]
fn the_readme_s_code_is_the_first_example() {
    let (_title, code) =
        include_str!("../../../sync/examples/hello.rs").split_once("\n\n").unwrap();
    assert_eq!(blocks(README, "rust").map(str::trim).collect::<Vec<_>>(), [code.trim()]);
}

#[test]
fn the_readme_s_game_command_plays() {
    let commands = blocks(README, "sh").flat_map(str::lines);
    let command = commands.filter_map(|line| line.split_once("--bin petri -- ")).next().unwrap();
    let flags = command.1.split_whitespace().take_while(|word| *word != "#");
    let home = tempdir().unwrap();
    let mut game = petri();
    game.env("NAMECAST_HOME", home.path()).args(flags);
    let mut game = Process::spawn(game.args(["--headless", "--seconds", "1", "--json"]));
    assert_ne!(game.wait_for_json(|report| report["players"].is_u64())["players"], 0);
    assert!(game.wait().status.success());
}

#[test]
fn the_relay_page_s_config_files_start_a_daemon() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("namecast.toml");
    assert_eq!(blocks(RELAY, "toml").count(), 4);
    for config in blocks(RELAY, "toml") {
        let loopback = format!("127.0.0.1:{}", free_port());
        let config = config.replace("0.0.0.0:6367", &loopback).replace("other.example", &loopback);
        let config = config.replace("127.0.0.1:8080", &loopback);
        let config = config.replace("/srv/namecast", folder.path().to_str().unwrap());
        fs::write(&file, config).unwrap();
        Daemon::start(&["--config", file.to_str().unwrap()]).ok("status");
    }
}

#[test]
fn the_reference_has_every_command() {
    let home = tempdir().unwrap();
    for help in ["--help", "collection --help", "key --help"] {
        let help = home.path().ok(help);
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let commands: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
        assert!(commands.len() > 3, "{help}");
        for command in commands.into_iter().filter(|&command| command != "help") {
            let starts = ["`", "`namecast ", "`key "].map(|start| format!("{start}{command}"));
            assert!(starts.iter().any(|start| CLI.contains(start)), "{command} is missing");
        }
    }
}

/// One shell with `namecast` on its path, in an empty home folder.
struct Terminal {
    shell: Process,
    _folder: TempDir,
}

impl Terminal {
    fn open() -> Self {
        let (folder, binary) = (tempdir().unwrap(), namecast());
        let binaries = Path::new(binary.get_program()).parent().unwrap().display();
        let mut bash = Command::new("bash");
        bash.env_clear().env("HOME", folder.path()).current_dir(&folder).process_group(0);
        bash.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
        let mut shell = Process::spawn(bash);
        shell.write_line("exec 2>&1");
        Self { shell, _folder: folder }
    }

    fn follow(&mut self, page: &str) {
        let page = page.replace("127.0.0.1:6367", &format!("127.0.0.1:{}", free_port()));
        let steps = blocks(&page, "console").flat_map(|block| block[2..].split("\n$ "));
        let steps: Vec<Vec<_>> = steps.map(|step| step.lines().collect()).collect();
        assert!(!steps.is_empty(), "the page has no transcript");
        for step in steps {
            self.enter(step[0], &step[1..]);
        }
    }

    fn enter(&mut self, command: &str, shown: &[&str]) {
        self.shell.write_line(command);
        if command.ends_with('&') {
            shown.iter().for_each(|pattern| drop(self.shell.wait_for(|line| fits(pattern, line))));
            return;
        }
        // The empty line ends output that has no line feed of its own.
        self.shell.write_line(r"printf '\n@@ %s\n' $?");
        let mut output = Vec::new();
        let status = self.shell.wait_for(|line| {
            output.push(line.to_owned());
            line.starts_with("@@ ")
        });
        let mut lines = output.iter();
        for pattern in shown {
            assert!(
                lines.any(|line| fits(pattern, line)),
                "{command}: no {pattern:?} in {output:#?}"
            );
        }
        let shows_error = shown.iter().any(|line| line.starts_with("error:"));
        assert_eq!(status != "@@ 0", shows_error, "{command}: {output:#?}");
    }
}

impl Drop for Terminal {
    /// The shell leads a process group, which holds all that it left in the background.
    fn drop(&mut self) {
        let kill = format!("kill -KILL -- -{}", self.shell.id());
        let _ = Command::new("bash").args(["-c", &kill]).status();
    }
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn fits(pattern: &str, line: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else { return pattern == line };
    line.strip_prefix(start).is_some_and(|line| {
        (0..=line.len()).filter_map(|skipped| line.get(skipped..)).any(|tail| fits(rest, tail))
    })
}
