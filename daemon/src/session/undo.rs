//! Undo, redo and rewind. All of it blocks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use lens_protocol::{Change, Code, Direction, Event, Reversal, Reverted, Skipped, TurnInfo, UndoOptions};
use parking_lot::MutexGuard;

use super::Session;
use super::fold::Fold;
use crate::tool::Journal;
use crate::workspace::ledger::Restoration;
use crate::workspace::paths::relative;

const NEEDS_A_YES: &str = "it was only seen to change while a command ran, so the change may be yours";

/// Keeps turns from starting while files are being put back.
pub(super) struct Idle<'a> {
    session: &'a Arc<Session>,
    _one_at_a_time: MutexGuard<'a, ()>,
}

impl Drop for Idle<'_> {
    fn drop(&mut self) {
        let state = &mut *self.session.state.lock();
        state.is_restoring = false;
        self.session.advance(state).ok();
    }
}

impl Session {
    pub(super) fn hold_idle(self: &Arc<Self>) -> Result<Idle<'_>> {
        let (one_at_a_time, mut state) = (self.restoring.lock(), self.state.lock());
        if state.running.is_some() {
            bail!(Code::Conflict.error(format!("Session {} is in a turn. Wait for it, or cancel it.", state.info.id)));
        }
        state.is_restoring = true;
        Ok(Idle { session: self, _one_at_a_time: one_at_a_time })
    }

    pub fn turns(&self) -> Vec<TurnInfo> {
        self.state.lock().fold.changes.list_turns()
    }

    /// Where its files are: its worktree, else its workspace.
    pub fn root(&self) -> PathBuf {
        let state = self.state.lock();
        state.fold.changes.worktree.as_ref().map_or(&state.info.workspace, |worktree| &worktree.path).clone()
    }

    pub fn undo(self: &Arc<Self>, options: &UndoOptions) -> Result<Reverted> {
        let _idle = self.hold_idle()?;
        if let Some(finished) = self.finish_reversal(options.preview)? {
            return Ok(finished);
        }
        let id = self.info().id;
        let (turn, chosen, mut skipped) = {
            let changes = &self.state.lock().fold.changes;
            let last_unrecorded = changes
                .unrecorded
                .last()
                .map(|(turn, _)| *turn)
                .filter(|turn| changes.entries.iter().all(|entry| entry.turn < *turn));
            let Some(turn) = options.turn.or(last_unrecorded).or(changes.turn_to_undo(options.all)) else {
                bail!(Code::Conflict.error(format!("Session {id} has no change left to undo.")));
            };
            if turn == 0 || turn as usize > changes.turns.len() {
                bail!(Code::NotFound.error(format!("There is no turn {turn}. `lens diff --turns` lists them.")));
            }
            let is_meant = |of: u32| of == turn || (options.onwards && of > turn);
            let chosen = changes.entries.iter().enumerate().filter(|(_, entry)| !entry.undone && is_meant(entry.turn));
            let unrecorded = changes.unrecorded.iter().filter(|(of, _)| is_meant(*of)).map(|(_, file)| file.clone());
            (
                turn,
                chosen.map(|(index, entry)| (index, entry.change.clone())).collect::<Vec<_>>(),
                unrecorded.collect::<Vec<_>>(),
            )
        };
        let (doubtful, chosen): (Vec<_>, Vec<_>) =
            chosen.into_iter().partition(|(_, change)| change.seen && !options.all);
        let mut unconfirmed: Vec<PathBuf> =
            doubtful.into_iter().filter(|(_, it)| !it.is_of_folder()).map(|(_, it)| it.path).collect();
        unconfirmed.sort();
        unconfirmed.dedup();

        let (covers, changes): (Vec<usize>, Vec<Change>) = chosen.into_iter().unzip();
        let plan = self.plan_reversal(&changes)?;
        let is_planned = |change: &Change| plan.skipped.iter().all(|file| file.path != change.path);
        let covers: Vec<usize> =
            covers.into_iter().zip(&changes).filter(|(_, change)| is_planned(change)).map(|(index, _)| index).collect();
        skipped.extend(unconfirmed.iter().map(|path| Skipped { path: path.clone(), reason: NEEDS_A_YES.to_owned() }));
        skipped.extend(plan.skipped.iter().filter(|file| unconfirmed.binary_search(&file.path).is_err()).cloned());
        // With nothing but folders to take back, the turn stays the next to undo.
        let is_futile =
            !skipped.is_empty() && changes.iter().filter(|change| is_planned(change)).all(Change::is_of_folder);
        let reversal =
            Reversal { direction: Direction::Undo, covers, steps: if is_futile { Vec::new() } else { plan.steps } };
        if !(options.preview || is_futile || reversal.covers.is_empty()) {
            self.append(Event::Reverting(reversal.clone()))?;
            skipped.extend(self.carry_out(&reversal)?);
        }
        let root = self.root();
        let unconfirmed = unconfirmed.iter().map(|path| relative(path, &root)).collect();
        Ok(Reverted { turn: Some(turn), unconfirmed, ..self.outcome(&reversal.steps, skipped) })
    }

    pub fn redo(self: &Arc<Self>) -> Result<Reverted> {
        let _idle = self.hold_idle()?;
        if let Some(finished) = self.finish_reversal(false)? {
            return Ok(finished);
        }
        let Some(undo) = self.state.lock().fold.changes.undos.last().cloned() else {
            bail!(Code::Conflict.error("This session has no undo to take back."));
        };
        let mut plan = self.plan_reversal(&undo.steps)?;
        // If no file can be redone yet, the undo is kept for another try.
        if plan.skipped.is_empty() || !plan.steps.iter().all(Change::is_of_folder) {
            let reversal = Reversal { direction: Direction::Redo, covers: undo.covers, steps: plan.steps.clone() };
            self.append(Event::Reverting(reversal.clone()))?;
            plan.skipped.extend(self.services.ledger.restore(&reversal.steps)?);
            self.append(Event::Reverted { skipped: plan.skipped.clone() })?;
        }
        Ok(self.outcome(&plan.steps, plan.skipped))
    }

    pub(super) fn plan_reversal(&self, changes: &[Change]) -> Result<Restoration> {
        let mut plan = self.services.ledger.plan_reversal(changes)?;
        self.services.editors.spare_unsaved(&mut plan);
        Ok(plan)
    }

    fn carry_out(&self, reversal: &Reversal) -> Result<Vec<Skipped>> {
        let skipped = self.services.ledger.restore(&reversal.steps)?;
        self.append(Event::Reverted { skipped: skipped.clone() })?;
        Ok(skipped)
    }

    /// Finishes an undo or a redo that a kill or a full disk cut short.
    fn finish_reversal(&self, preview: bool) -> Result<Option<Reverted>> {
        let Some(reversal) = self.state.lock().fold.changes.unfinished.clone() else { return Ok(None) };
        let skipped = if preview { Vec::new() } else { self.carry_out(&reversal)? };
        Ok(Some(self.outcome(&reversal.steps, skipped)))
    }

    pub(super) fn outcome(&self, steps: &[Change], skipped: Vec<Skipped>) -> Reverted {
        let root = self.root();
        let failed = |path: &Path| skipped.iter().any(|file| file.path == path && file.reason != NEEDS_A_YES);
        let done = steps.iter().filter(|step| !step.is_of_folder() && !failed(&step.path));
        let reverted = done.map(|step| relative(&step.path, &root)).collect();
        let skipped = skipped.into_iter().map(|file| Skipped { path: relative(&file.path, &root), ..file }).collect();
        Reverted { session_id: self.info().id, reverted, skipped, ..Reverted::default() }
    }

    pub fn rewind(self: &Arc<Self>, turn: u32) -> Result<TurnInfo> {
        let _idle = self.hold_idle()?;
        let is_in_conversation =
            |info: &TurnInfo| !self.state.lock().fold.changes.turns[info.turn as usize - 1].is_rewound;
        let Some(info) = self.turns().into_iter().find(|info| info.turn == turn).filter(is_in_conversation) else {
            bail!(Code::NotFound.error(format!("The conversation has no turn {turn}.")));
        };
        self.append(Event::Rewound { turn })?;
        let (dropped, last_seq) = {
            let state = self.state.lock();
            (state.fold.rewound.clone(), state.info.last_seq)
        };
        let history = Fold::of_log(&self.services.store, self.key, last_seq, &dropped)?.history;
        self.state.lock().fold.history = history;
        Ok(info)
    }
}
