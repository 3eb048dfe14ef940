//! A session's side of the ledger: which turn changed what, and what has been undone.

use lens_protocol::{Change, Direction, Event, Reversal, Skipped, TurnInfo, Worktree};

pub struct Entry {
    pub turn: u32,
    pub change: Change,
    pub undone: bool,
}

pub struct TurnMark {
    /// Of its `turnStarted`.
    pub seq: u64,
    pub prompt: String,
    /// It is no longer part of the conversation, or never was.
    pub is_rewound: bool,
}

#[derive(Default)]
pub struct Changes {
    /// Turn 1 is first.
    pub turns: Vec<TurnMark>,
    /// It only grows, since events refer to places in it.
    pub entries: Vec<Entry>,
    pub unrecorded: Vec<(u32, Skipped)>,
    /// The undos that a redo can take back, the latest last.
    pub undos: Vec<Reversal>,
    /// One that was begun and has not ended.
    pub unfinished: Option<Reversal>,
    pub worktree: Option<Worktree>,
    /// Changes that come now are no turn's: they were applied from a worktree.
    is_between_turns: bool,
    /// What the next of those came from instead.
    user_command: Option<String>,
}

impl Changes {
    pub fn begin_turn(&mut self, seq: u64, prompt: &str) {
        self.turns.push(TurnMark { seq, prompt: prompt.to_owned(), is_rewound: false });
        self.is_between_turns = false;
    }

    /// Returns what the model should hear of the event.
    pub fn apply(&mut self, seq: u64, event: &Event) -> Option<String> {
        match event {
            Event::TurnEnded(_) => self.is_between_turns = true,
            Event::UserRan { command } => {
                (self.user_command, self.is_between_turns) = (Some(command.clone()), true);
                return Some(format!("The user ran `{command}`, which changed files."));
            }
            Event::Changed(recorded) => {
                if self.is_between_turns {
                    let prompt = self.user_command.take().unwrap_or_else(|| "(apply the worktree)".to_owned());
                    self.turns.push(TurnMark { seq, prompt, is_rewound: true });
                }
                let turn = self.turns.len() as u32;
                self.entries.extend(recorded.changes.iter().map(|change| Entry {
                    turn,
                    change: change.clone(),
                    undone: false,
                }));
                self.unrecorded.extend(recorded.unrecorded.iter().map(|file| (turn, file.clone())));
            }
            Event::Reverting(reversal) => self.unfinished = Some(reversal.clone()),
            Event::Reverted { skipped } => {
                return self.unfinished.take().and_then(|reversal| self.settle(reversal, skipped));
            }
            Event::Rewound { turn } => {
                self.turns.iter_mut().skip(*turn as usize - 1).for_each(|mark| mark.is_rewound = true)
            }
            Event::WorktreeOpened(worktree) => self.worktree = Some(worktree.clone()),
            Event::WorktreeClosed => {
                let gone = self.worktree.take()?.path;
                self.entries
                    .iter_mut()
                    .filter(|entry| entry.change.path.starts_with(&gone))
                    .for_each(|entry| entry.undone = true);
                self.unrecorded.retain(|(_, file)| !file.path.starts_with(&gone));
                self.undos.clear();
                return Some("The worktree is gone, and you are in the main checkout now.".to_owned());
            }
            _ => {}
        }
        None
    }

    fn settle(&mut self, mut reversal: Reversal, skipped: &[Skipped]) -> Option<String> {
        const MAX_NAMED: usize = 50;
        let is_skipped = |change: &Change| skipped.iter().any(|file| file.path == change.path);
        reversal.covers.retain(|&index| self.entries.get(index).is_some_and(|entry| !is_skipped(&entry.change)));
        reversal.steps.retain(|step| !is_skipped(step));
        let is_undo = reversal.direction == Direction::Undo;
        reversal.covers.iter().for_each(|&index| self.entries[index].undone = is_undo);
        let files: Vec<String> = reversal
            .steps
            .iter()
            .filter(|step| !step.is_of_folder())
            .map(|step| step.path.display().to_string())
            .collect();
        if is_undo {
            self.undos.push(reversal);
        } else {
            self.undos.pop();
        }
        let (verb, more) =
            (if is_undo { "undid" } else { "brought back" }, if files.len() > MAX_NAMED { " and more" } else { "" });
        let named = files[..files.len().min(MAX_NAMED)].join(", ");
        (!files.is_empty())
            .then(|| format!("The user {verb} your changes to {named}{more}. Read them again before you rely on them."))
    }

    /// Those that stand, in one turn or in all.
    pub fn standing(&self, turn: Option<u32>) -> Vec<Change> {
        let standing = self.entries.iter().filter(|entry| !entry.undone && turn.is_none_or(|turn| entry.turn == turn));
        standing.map(|entry| entry.change.clone()).collect()
    }

    /// The files with changes that stand, from the last turn or from all.
    pub fn files(&self, of_last_turn: bool) -> Vec<std::path::PathBuf> {
        let is_meant = |turn: u32| !of_last_turn || turn as usize == self.turns.len();
        let standing = self.entries.iter().filter(|it| is_meant(it.turn) && !it.undone && !it.change.is_of_folder());
        let unrecorded = self.unrecorded.iter().filter(|(turn, _)| is_meant(*turn)).map(|(_, file)| &file.path);
        standing.map(|entry| &entry.change.path).chain(unrecorded).cloned().collect()
    }

    /// The last turn with something to undo. What an earlier undo left of a turn is passed over, unless it
    /// only lacked a yes.
    pub fn turn_to_undo(&self, all: bool) -> Option<u32> {
        let is_due = |entries: &&[Entry]| {
            let mut standing = entries.iter().filter(|entry| !entry.undone);
            if entries.iter().any(|entry| entry.undone) { all && standing.any(|entry| entry.change.seen) } else { true }
        };
        self.entries.chunk_by(|a, b| a.turn == b.turn).rev().find(is_due).map(|entries| entries[0].turn)
    }

    pub fn list_turns(&self) -> Vec<TurnInfo> {
        let mut files = vec![std::collections::HashSet::new(); self.turns.len() + 1];
        for entry in self.entries.iter().filter(|entry| !entry.undone && !entry.change.is_of_folder()) {
            files[entry.turn as usize].insert(&entry.change.path);
        }
        let turns = self.turns.iter().zip(1..).map(|(mark, turn)| (mark, turn, files[turn as usize].len()));
        let listed = turns.filter(|(mark, _, files)| !mark.is_rewound || *files > 0);
        listed.map(|(mark, turn, files)| TurnInfo { turn, prompt: mark.prompt.clone(), files }).collect()
    }
}
