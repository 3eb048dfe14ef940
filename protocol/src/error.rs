use jsonrpsee::types::ErrorObjectOwned;

/// Why a call failed. The values are JSON-RPC error codes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum Code {
    Failed = -32000,
    NotFound = -32001,
    /// The caller is a process that one of Lens's own tools started.
    Forbidden = -32002,
    /// Nothing says which model to use.
    NoProvider = -32003,
    /// The call is sound, but the session is in another state.
    Conflict = -32004,
    /// The daemon is on its way out: connect again.
    Stopping = -32005,
    Invalid = -32602,
}

impl Code {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into() }
    }
}

/// A failed call. The message is a sentence that names the cause and what to do.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        let code = error.downcast_ref::<Self>().map_or(Code::Failed, |cause| cause.code);
        code.error(format!("{error:#}"))
    }
}

impl From<Error> for ErrorObjectOwned {
    fn from(error: Error) -> Self {
        Self::owned(error.code as i32, error.message, None::<()>)
    }
}
