//! Running a test both headless and in a window.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use almanac_testkit::{isolated, program};

use super::support::launch_command;
use crate::support::{Home, Run};

/// Where a browser shows: on this display, or nowhere.
pub struct Screen(Option<String>);

/// Runs `body` in a namespace: headless, and then under Xvfb, each time with a new home.
pub fn on_each_screen(body: impl Fn(&Home, &Screen)) {
    isolated(|| {
        body(&Home::new(), &Screen(None));

        let mut server = Command::new(program("Xvfb"));
        // With no socket file, servers in other namespaces may share a number.
        server.args([
            "-displayfd",
            "1",
            "-nolisten",
            "unix",
            "-nolock",
            "-noreset",
            "-screen",
            "0",
            "1280x1024x24",
        ]);
        let mut server = server.stdout(Stdio::piped()).spawn().unwrap();
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        println!("under Xvfb");
        body(&Home::new(), &Screen(Some(format!(":{number}"))));
        server.kill().unwrap();
        server.wait().unwrap();
    });
}

impl Screen {
    pub fn is_headless(&self) -> bool {
        self.0.is_none()
    }

    /// The command that `make` gives for `args`, set to show here.
    pub fn show(&self, args: &[&str], make: impl FnOnce(&[&str]) -> Command) -> Command {
        let Some(display) = &self.0 else { return make(&[&["--headless"], args].concat()) };
        let mut command = make(args);
        command.env("DISPLAY", display);
        command
    }

    pub fn launch_command(&self, home: &Home, args: &[&str]) -> Command {
        self.show(args, |args| launch_command(home, args))
    }

    pub fn launch(&self, home: &Home, args: &[&str]) -> Run {
        Run::of(&mut self.launch_command(home, args))
    }
}
