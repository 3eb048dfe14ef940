//! Reading and replacing files so that, to every other program, each is still the same file.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use lens_protocol::{Home, create_private_dir};
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::paths;

/// The largest file that is held in memory to be changed.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// Held from the last look at a file to its replacement, so that two sessions cannot both win.
static WRITING: Mutex<()> = Mutex::new(());

/// Opens a regular file. A pipe or a device could block, or never end.
pub fn open(path: &Path) -> io::Result<(File, Metadata)> {
    let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    let metadata = file.metadata()?;
    match metadata.file_type() {
        kind if kind.is_file() => Ok((file, metadata)),
        kind if kind.is_dir() => Err(io::Error::other("it is a folder")),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

/// A file's content, or nothing if there is no such file.
pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let (file, metadata) = match open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MB", MAX_FILE_BYTES >> 20)));
    }
    let mut content = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(MAX_FILE_BYTES).read_to_end(&mut content)?;
    Ok(Some(content))
}

/// One change to one file, which is made whole or not at all.
pub struct Replacement<'a> {
    /// With links resolved.
    pub path: &'a Path,
    /// What the file must still hold. Nothing, if it must not exist.
    pub before: Option<&'a [u8]>,
    pub after: &'a [u8],
    pub umask: u32,
}

impl Replacement<'_> {
    pub fn apply(&self, home: &Home) -> Result<()> {
        let _writing = WRITING.lock();
        let folder = self.path.parent().context("The path has no folder")?;
        ensure!(paths::resolve(self.path)? == self.path, "{CHANGED}");
        let staging = Staging::note(folder, home);
        let Some(before) = self.before else {
            create_folders(folder, self.umask)?;
            let staged = staging.write(self.after)?;
            staged.as_file().set_permissions(Permissions::from_mode(0o666 & !self.umask))?;
            return match staged.persist_noclobber(self.path) {
                Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => bail!("{CHANGED}"),
                persisted => Ok(persisted.map(drop).map_err(|failed| failed.error)?),
            };
        };
        ensure_holds(self.path, before)?;
        let metadata = self.path.metadata()?;
        // A rename would get past the file's own permissions.
        let writable = rustix::fs::access(self.path, rustix::fs::Access::WRITE_OK).is_ok();
        ensure!(writable && !metadata.permissions().readonly(), "The file is read-only. Ask the user about it.");
        // A rename would part a hard link from its twins, and cannot replace a mount point.
        if metadata.nlink() == 1 {
            match staging.write(self.after).and_then(|staged| self.copy_identity(staged, &metadata)) {
                Ok(staged) => {
                    ensure_holds(self.path, before)?;
                    if staged.persist(self.path).is_ok() {
                        return Ok(());
                    }
                }
                Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => bail!(error),
                Err(_) => {}
            }
        }
        self.write_in_place(before, home)
    }

    fn copy_identity(&self, staged: NamedTempFile, metadata: &Metadata) -> io::Result<NamedTempFile> {
        // The owner first: changing it clears set-id bits. Access lists are among the attributes.
        fchown(staged.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
        let names: Vec<_> = xattr::list(self.path).into_iter().flatten().collect();
        for inherited in xattr::list(staged.path()).into_iter().flatten().filter(|name| !names.contains(name)) {
            xattr::remove(staged.path(), inherited)?;
        }
        for name in names {
            xattr::set(staged.path(), &name, &xattr::get(self.path, &name)?.unwrap_or_default())?;
        }
        staged.as_file().set_permissions(metadata.permissions())?;
        Ok(staged)
    }

    /// Both contents are saved first, so that [`mend_torn_write`] can tell a torn file and put it back.
    fn write_in_place(&self, before: &[u8], home: &Home) -> Result<()> {
        let journal = journal_folder(home);
        create_private_dir(&journal)?;
        for (name, content) in [("before", before), ("after", self.after), ("path", self.path.as_os_str().as_bytes())] {
            let mut file = File::create(journal.join(name))?;
            file.write_all(content)?;
            file.sync_data()?;
        }
        ensure_holds(self.path, before)?;
        let written = overwrite(self.path, self.after);
        if written.is_err() {
            overwrite(self.path, before).with_context(|| format!("Its old content is in {}", journal.display()))?;
        }
        fs::remove_dir_all(journal)?;
        Ok(written?)
    }
}

/// The file that is renamed into place. A link in the home leads to it, so that a kill leaves no litter.
struct Staging<'a> {
    folder: &'a Path,
    name: String,
    link: PathBuf,
}

impl<'a> Staging<'a> {
    fn note(folder: &'a Path, home: &Home) -> Self {
        let (name, link) = (format!(".lens-{:016x}.tmp", fastrand::u64(..)), staging_link(home));
        std::os::unix::fs::symlink(folder.join(&name), &link).ok();
        Self { folder, name, link }
    }

    fn write(&self, content: &[u8]) -> io::Result<NamedTempFile> {
        let mut staged = tempfile::Builder::new().prefix(&self.name).rand_bytes(0).tempfile_in(self.folder)?;
        staged.write_all(content)?;
        staged.as_file().sync_data()?;
        Ok(staged)
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        fs::remove_file(&self.link).ok();
    }
}

fn staging_link(home: &Home) -> PathBuf {
    home.path().join("staged-write")
}

const CHANGED: &str = "The file has changed since you last read it. Read it again before you change it.";

pub fn changed() -> anyhow::Error {
    anyhow::anyhow!(CHANGED)
}

fn ensure_holds(path: &Path, content: &[u8]) -> Result<()> {
    ensure!(read(path)?.as_deref() == Some(content), "{CHANGED}");
    Ok(())
}

/// Removes a file, if it still holds `before`.
pub fn remove(path: &Path, before: &[u8]) -> Result<()> {
    let _writing = WRITING.lock();
    ensure!(paths::resolve(path)? == path, "{CHANGED}");
    ensure_holds(path, before)?;
    Ok(fs::remove_file(path)?)
}

fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    let file = OpenOptions::new().write(true).open(path)?;
    file.write_all_at(content, 0)?;
    file.set_len(content.len() as u64)?;
    file.sync_data()
}

/// The daemon's own umask is not the client's, so each new folder's mode is set by hand.
pub fn create_folders(folder: &Path, umask: u32) -> io::Result<()> {
    let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        let inherited = folder.metadata()?.mode() & 0o2000;
        fs::set_permissions(folder, Permissions::from_mode(0o777 & !umask | inherited))?;
    }
    Ok(())
}

fn journal_folder(home: &Home) -> PathBuf {
    home.path().join("unfinished-write")
}

/// Undoes a write that a kill cut short, unless the file has been changed again since.
pub fn mend_torn_write(home: &Home) -> io::Result<()> {
    if let Ok(staged) = staging_link(home).read_link() {
        fs::remove_file(staged).ok();
        fs::remove_file(staging_link(home))?;
    }
    let journal = journal_folder(home);
    let Some(path) = read(&journal.join("path"))? else { return Ok(()) };
    let path = Path::new(std::ffi::OsStr::from_bytes(&path));
    let (before, after) = (fs::read(journal.join("before"))?, fs::read(journal.join("after"))?);
    if let Some(now) = read(path)?.filter(|now| *now != after && *now != before) {
        let written = now.iter().zip(&after).take_while(|(now, after)| now == after).count();
        if now[written..] == *before.get(written..).unwrap_or_default() {
            overwrite(path, &before)?;
        }
    }
    fs::remove_dir_all(journal)
}
