//! The reviews that are open in editors, with their draft comments.

use std::path::{Path, PathBuf};

use anyhow::Result;
use lens_protocol::{Code, EditorReview, EditorReviewScope, ReviewComment};
use rusqlite::params;

use super::{SessionKey, Store, text};

pub struct StoredReview {
    pub workspace: PathBuf,
    pub session: SessionKey,
    pub review: EditorReview,
}

impl Store {
    /// It takes the place of the workspace's review, whose comments stay.
    pub fn put_review(&self, StoredReview { workspace, session, review }: &StoredReview) -> Result<()> {
        let json = serde_json::to_string(review)?;
        // The old sides that are in the ledger have to stay there.
        let in_ledger = review.files.iter().filter(|_| review.scope == EditorReviewScope::Session);
        self.with(|db| {
            let transaction = db.transaction()?;
            transaction.execute(
                "INSERT INTO reviews VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT (workspace) DO UPDATE SET id = ?2, session = ?3, review = ?4",
                params![text(workspace), review.id, session, json],
            )?;
            for content in in_ledger.filter_map(|file| file.old.as_ref()) {
                transaction
                    .prepare_cached("INSERT OR IGNORE INTO contents VALUES (?, ?)")?
                    .execute(params![session, content])?;
            }
            transaction.commit()
        })
    }

    pub fn review_in(&self, workspace: &Path) -> Result<Option<String>> {
        Ok(self.rows("SELECT id FROM reviews WHERE workspace = ?", [text(workspace)], |row| row.get(0))?.pop())
    }

    pub fn review(&self, id: &str) -> Result<StoredReview> {
        let sql = "SELECT workspace, session, review FROM reviews WHERE id = ?";
        let found = self.rows(sql, [id], |row| <(String, SessionKey, String)>::try_from(row))?.pop();
        let (workspace, session, json) = found.ok_or_else(closed)?;
        let mut review: EditorReview = serde_json::from_str(&json)?;
        let sql = "SELECT id, comment FROM review_comments WHERE workspace = ? ORDER BY id";
        for (id, json) in self.rows(sql, [&workspace], |row| <(i64, String)>::try_from(row))? {
            review.comments.push(ReviewComment { id, ..serde_json::from_str(&json)? });
        }
        Ok(StoredReview { workspace: workspace.into(), session, review })
    }

    pub fn close_review(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM reviews WHERE id = ?", [id]).map(drop)
    }

    /// Returns its id.
    pub fn add_review_comment(&self, review: &str, comment: &ReviewComment) -> Result<i64> {
        let sql = "INSERT INTO review_comments (workspace, comment) SELECT workspace, ? FROM reviews WHERE id = ?
                   RETURNING id";
        let added = self.rows(sql, params![serde_json::to_string(comment)?, review], |row| row.get(0))?.pop();
        Ok(added.ok_or_else(closed)?)
    }

    pub fn replace_review_comment(&self, comment: &ReviewComment) -> Result<()> {
        let sql = "UPDATE review_comments SET comment = ? WHERE id = ?";
        self.execute(sql, params![serde_json::to_string(comment)?, comment.id]).map(drop)
    }

    pub fn remove_review_comment(&self, review: &str, comment: i64) -> Result<()> {
        let sql = "DELETE FROM review_comments
                   WHERE id = ? AND workspace IN (SELECT workspace FROM reviews WHERE id = ?)";
        self.execute(sql, params![comment, review]).map(drop)
    }
}

fn closed() -> lens_protocol::Error {
    Code::NotFound.error("That review is no longer open: it was submitted, cancelled or replaced.")
}
