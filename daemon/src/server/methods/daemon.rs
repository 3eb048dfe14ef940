use std::sync::atomic::Ordering;

use jsonrpsee::core::async_trait;
use lens_protocol::{DaemonApiServer, DaemonStatus, Diagnosis, Error, Hello, Stopping, World};
use serde_json::Value;

use super::Caller;

#[async_trait]
impl DaemonApiServer for Caller {
    async fn hello(&self) -> Result<Hello, Error> {
        Ok(Hello { build: self.daemon.build.clone(), pid: std::process::id() })
    }

    async fn daemon_status(&self) -> Result<DaemonStatus, Error> {
        Ok(DaemonStatus {
            pid: std::process::id(),
            version: self.daemon.build.version.clone(),
            socket: self.daemon.socket.lock().clone(),
            log: self.services().home.log(),
            clients: self.daemon.clients.load(Ordering::Relaxed),
            busy: self.sessions().busy(),
        })
    }

    async fn daemon_stop(&self, gently: Option<bool>) -> Result<Stopping, Error> {
        self.daemon.retiring.store(true, Ordering::Relaxed);
        Ok(self.daemon.stop(gently == Some(true)))
    }

    async fn doctor(&self, world: World) -> Result<Vec<Diagnosis>, Error> {
        Ok(crate::workflow::doctor::examine(self.services(), &world).await?)
    }

    async fn discover(&self) -> Result<Value, Error> {
        Ok(lens_protocol::openrpc_document())
    }
}
