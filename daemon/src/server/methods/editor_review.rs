//! Reviews in an editor, and the editor's view of its workspace.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::{SubscriptionResult, async_trait};
use lens_protocol::{
    Accepted, Code, CommentDraft, EditorReview, EditorReviewApiServer, EditorReviewScope, Error, Mode, PromptOptions,
    ReviewComment, SessionApiServer, SessionOverview, SessionState, WorkspaceOverview, World,
};

use super::{Caller, root_around};
use crate::editor::{self, Sides, Terminal};
use crate::session::Wanted;
use crate::store::StoredReview;
use crate::workspace::Workspace;
use crate::workspace::secrets::Secrets;

const MAX_COMMENTS: usize = 500;
const MAX_COMMENT_BYTES: usize = 64 << 10;
const MAX_IDLE_SESSIONS: usize = 50;

impl Caller {
    /// It blocks.
    fn open_review(&self, world: World, id: Option<String>, scope: EditorReviewScope) -> Result<EditorReview> {
        let (services, workspace) = (self.services(), Workspace::around(&world.cwd)?.root);
        self.attached().require_any(&workspace)?;
        let named = match (id, scope) {
            (None, EditorReviewScope::Head) => None,
            (id, _) => Some(self.changer(id, &world.cwd)?),
        };
        if let Some(info) = named.as_ref().map(|session| session.info()).filter(|info| info.workspace != workspace) {
            let (id, place) = (info.id, info.workspace.display());
            bail!(Code::Invalid.error(format!("Session {id} belongs to {place}. Open the review from there.")));
        }
        let root = named.as_ref().map_or_else(|| workspace.clone(), |session| session.root());
        let (files, nothing) = match named.as_ref().filter(|_| scope == EditorReviewScope::Session) {
            Some(session) => (
                editor::changes_of_session(&root, &session.standing_changes(None), &services.ledger)?,
                "The session has no changes to review.",
            ),
            None => (editor::changes_against_head(&root, &world, &services.home)?, "Nothing differs from HEAD."),
        };
        if files.is_empty() {
            bail!(Code::Conflict.error(nothing));
        }
        let session = match named {
            Some(session) => session,
            None => {
                let chat = |latest| {
                    let wanted = Wanted { id: None, latest, workspace: &workspace, chat: true };
                    self.sessions().load(&self.sessions().open(wanted)?)
                };
                // A session in a worktree could not act on comments about the main checkout.
                Some(chat(true)?).filter(|latest| latest.worktree().is_none()).map_or_else(|| chat(false), Ok)?
            }
        };
        if self.attached().terminals.of(session.key).is_none() {
            self.attached().terminals.remember(session.key, Terminal::of(&world, &PromptOptions::default()));
        }
        let id = uuid::Uuid::new_v4().to_string();
        let review = EditorReview { id: id.clone(), session: session.info().id, scope, root, files, comments: vec![] };
        services.store.put_review(&StoredReview { workspace, session: session.key, review })?;
        services.overview.send_replace(());
        Ok(services.store.review(&id)?.review)
    }

    fn sides<'a>(&'a self, review: &'a EditorReview, world: &'a World) -> Sides<'a> {
        Sides { review, ledger: &self.services().ledger, world }
    }

    /// Drafts are stored, so they are masked as the prompt that they become will be. It blocks.
    fn secrets_of_review(&self, stored: &StoredReview, world: &World) -> Result<Secrets> {
        let secrets = self.secrets_of(&World { cwd: stored.review.root.clone(), ..world.clone() })?;
        if let Some(terminal) = self.attached().terminals.of(stored.session) {
            let (workspace, config) = (Workspace::around(&stored.workspace)?, self.user_config()?);
            secrets.learn_surroundings(&terminal.world, &workspace, &config);
        }
        Ok(secrets)
    }

    fn close_review(&self, id: &str) -> Result<()> {
        self.services().store.close_review(id)?;
        self.services().overview.send_replace(());
        Ok(())
    }

    /// It blocks.
    fn overview(&self, root: &Path) -> Result<WorkspaceOverview> {
        let store = &self.services().store;
        let rows = store.list_sessions(Some(root))?.into_iter().enumerate();
        let shown = rows.filter(|(rank, row)| *rank < MAX_IDLE_SESSIONS || row.info.state != SessionState::Idle);
        let sessions = shown.map(|(_, row)| match self.sessions().loaded(row.key).map(|session| session.detail()) {
            Some(detail) => SessionOverview { info: detail.info, approvals: detail.approvals },
            None => SessionOverview { info: row.info, approvals: Vec::new() },
        });
        Ok(WorkspaceOverview { sessions: sessions.collect(), review: store.review_in(root)? })
    }
}

fn comment_text(text: &str, secrets: &Secrets) -> Result<String> {
    if text.trim().is_empty() || text.len() > MAX_COMMENT_BYTES {
        bail!(Code::Invalid.error("A comment has some text, and at most 64 KB of it."));
    }
    Ok(secrets.known().mask(&text.trim().replace("\r\n", "\n")).into_owned())
}

#[async_trait]
impl EditorReviewApiServer for Caller {
    async fn open_ide_review(
        &self,
        world: World,
        session: Option<String>,
        scope: Option<EditorReviewScope>,
    ) -> Result<EditorReview, Error> {
        self.blocking(move |caller| caller.open_review(world, session, scope.unwrap_or_default())).await
    }

    async fn ide_review(&self, cwd: PathBuf) -> Result<Option<EditorReview>, Error> {
        self.blocking(move |caller| {
            let store = &caller.services().store;
            store.review_in(&root_around(&cwd))?.map(|id| Ok(store.review(&id)?.review)).transpose()
        })
        .await
    }

    async fn ide_review_original(&self, world: World, review: String, path: PathBuf) -> Result<String, Error> {
        self.blocking(move |caller| {
            let review = caller.services().store.review(&review)?.review;
            Ok(BASE64_STANDARD.encode(caller.sides(&review, &world).old(&path)?))
        })
        .await
    }

    async fn add_ide_comment(&self, world: World, review: String, draft: CommentDraft) -> Result<ReviewComment, Error> {
        self.blocking(move |caller| {
            let store = &caller.services().store;
            let stored = store.review(&review)?;
            if stored.review.comments.len() >= MAX_COMMENTS {
                bail!(Code::Conflict.error(format!("A review takes {MAX_COMMENTS} comments. Submit these first.")));
            }
            let secrets = caller.secrets_of_review(&stored, &world)?;
            let text = comment_text(&draft.text, &secrets)?;
            let excerpt = caller.sides(&stored.review, &world).around(&draft, &secrets.known())?;
            let comment =
                ReviewComment { id: 0, path: draft.path, side: draft.side, lines: draft.lines, text, excerpt };
            Ok(ReviewComment { id: store.add_review_comment(&review, &comment)?, ..comment })
        })
        .await
    }

    async fn edit_ide_comment(
        &self,
        world: World,
        review: String,
        comment: i64,
        text: String,
    ) -> Result<ReviewComment, Error> {
        self.blocking(move |caller| {
            let store = &caller.services().store;
            let stored = store.review(&review)?;
            let text = comment_text(&text, &caller.secrets_of_review(&stored, &world)?)?;
            let found = stored.review.comments.into_iter().find(|found| found.id == comment);
            let edited = ReviewComment { text, ..found.ok_or_else(|| Code::NotFound.error("That comment is gone."))? };
            store.replace_review_comment(&edited).map(|()| edited)
        })
        .await
    }

    async fn remove_ide_comment(&self, review: String, comment: i64) -> Result<(), Error> {
        Ok(self.services().store.remove_review_comment(&review, comment)?)
    }

    async fn submit_ide_review(
        &self,
        world: World,
        review: String,
        summary: Option<String>,
    ) -> Result<Accepted, Error> {
        // The review's id is the prompt's key, so a second try sends nothing more.
        let accepted = match self.sessions().accepted_before(&review)? {
            Some(accepted) => accepted,
            None => {
                let id = review.clone();
                let read = move |caller: &Self| {
                    let stored = caller.services().store.review(&id)?;
                    Ok((editor::feedback(&stored.review, &summary.unwrap_or_default())?, stored))
                };
                let (text, stored) = self.blocking(read).await?;
                let last_turn = self.session(&stored.review.session, Some(&stored.workspace)).await?.detail().turn;
                // The model is to plan first, and whatever else it tries has to be approved.
                let mode = last_turn.map_or(Mode::Ask, |turn| turn.mode.min(Mode::Ask));
                let options =
                    PromptOptions { key: Some(review.clone()), mode, from_editor: true, ..Default::default() };
                let world = World { cwd: stored.workspace, ..world };
                self.prompt(text, world, Some(stored.review.session), Some(options)).await?
            }
        };
        self.close_review(&review)?;
        Ok(accepted)
    }

    async fn cancel_ide_review(&self, review: String) -> Result<(), Error> {
        Ok(self.close_review(&review)?)
    }

    async fn watch_workspace(&self, pending: PendingSubscriptionSink, cwd: PathBuf) -> SubscriptionResult {
        self.keep_posted(pending, &cwd, self.services().overview.subscribe(), Self::overview).await
    }
}
