//! Under tmux, which wraps its rows again on a resize and passes a paste on in its own way.

use super::*;

struct Tmux<'a>(&'a Rig);

impl<'a> Tmux<'a> {
    fn start(rig: &'a Rig) -> Self {
        let tmux = Self(rig);
        tmux.run(&["new-session", "-d", "-x", "80", "-y", "24", Rig::BINARY, "chat"]);
        tmux.sees(" · mock");
        tmux
    }

    fn command(&self, args: &[&str]) -> std::process::Command {
        let socket = self.0.root.join("tmux");
        self.0.program("tmux", &[&["-u", "-f", "/dev/null", "-S", socket.to_str().unwrap()], args].concat())
    }

    fn run(&self, args: &[&str]) -> String {
        Spawned::new(&mut self.command(args)).wait().ok().stdout
    }

    /// With the rows that tmux has wrapped joined again.
    fn history(&self) -> String {
        let history = self.run(&["capture-pane", "-p", "-J", "-S", "-"]);
        history.lines().map(|line| format!("{}\n", line.trim_end())).collect()
    }

    #[track_caller]
    fn sees(&self, part: &str) {
        wait_until(&format!("tmux shows {part:?}"), || self.history().contains(part));
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.command(&["kill-server"]).output().ok();
    }
}

#[test]
fn a_paste_is_one_draft() {
    let rig = Rig::scripted([Reply::text("Done.")]);
    let tmux = Tmux::start(&rig);
    let file = rig.write("pasted", (0..2000).map(|n| format!("\x1b[1mrow {n}\x1b[m\n")).collect::<String>());
    tmux.run(&["load-buffer", file.to_str().unwrap(), ";", "paste-buffer", "-p"]);
    tmux.sees("› [paste 1: 2000 lines]");
    assert!(rig.mock.requests().is_empty());
    tmux.run(&["send-keys", "Enter"]);
    tmux.sees("Done.");
    assert_has(said(&rig), "row 1998\nrow 1999");
}

#[test]
fn resizing_neither_repeats_nor_loses_a_row() {
    let gates = [Gate::default(), Gate::default()];
    let rows = |from: usize| (from..from + 100).map(|n| format!("row {n}.\n")).collect::<String>();
    let unfinished = "Half of a row that is wider than the narrow window is going to be";
    let first = Reply::text(&rows(0)).then_text(unfinished).then_pause(&gates[0]).then_text("\n");
    let rig = Rig::scripted([first.then_text(&rows(100)).then_pause(&gates[1]).then_text(&rows(200))]);
    let tmux = Tmux::start(&rig);
    tmux.run(&["send-keys", "go", "Enter"]);
    tmux.sees(unfinished);
    tmux.run(&["resize-window", "-x", "40", "-y", "12"]);
    tmux.sees("than the\nnarrow");
    gates[0].open();
    tmux.sees("row 199.");
    tmux.run(&["resize-window", "-x", "100", "-y", "30"]);
    gates[1].open();
    tmux.sees("row 299.\n\n›\n");
    let history = tmux.history();
    (0..300).for_each(|n| assert_once(&history, &format!("row {n}.\n")));
    assert_lacks(history, "esc cancels");
}
