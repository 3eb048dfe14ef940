//! The network tools, runtime tools and `pdf`. Hosts under `.test` exist only in a test's own proxy.

mod clone;
mod fetch;
mod pdf;
mod runtime;
mod search;

use std::sync::{Arc, Mutex};

use crate::support::mock::http::{Received, Server, respond};
use crate::support::*;

const ALL: &[&str] = &["--force-all"];

struct Page(u16, Vec<(String, String)>, Vec<u8>);

impl Page {
    fn of(media_type: &str, body: impl AsRef<[u8]>) -> Self {
        Self(200, vec![("Content-Type".into(), media_type.into())], body.as_ref().to_vec())
    }

    fn text(body: impl AsRef<[u8]>) -> Self {
        Self::of("text/plain", body)
    }

    fn redirect(to: &str) -> Self {
        Self(302, vec![("Location".into(), to.into())], Vec::new())
    }

    fn status(self, status: u16) -> Self {
        Self(status, self.1, self.2)
    }
}

/// A server that keeps what it was sent. As a proxy, it sees whole URLs for paths.
struct Site {
    server: Server,
    received: Arc<Mutex<Vec<Arc<Received>>>>,
}

impl Site {
    fn start(answer: impl Fn(&Received) -> Page + Send + Sync + 'static) -> Self {
        let received = Arc::<Mutex<Vec<_>>>::default();
        let log = received.clone();
        let server = Server::start(move |request, stream| {
            let Page(status, headers, body) = answer(&request);
            log.lock().unwrap().push(Arc::new(request));
            respond(stream, status, &headers, &body)
        });
        Self { server, received }
    }

    fn url(&self, path: &str) -> String {
        self.server.url(path)
    }

    fn paths(&self) -> Vec<String> {
        self.received.lock().unwrap().iter().map(|request| request.path.clone()).collect()
    }

    fn last(&self) -> Arc<Received> {
        self.received.lock().unwrap().last().unwrap().clone()
    }

    /// A prompt in auto mode whose every request, but those to loopback, comes here.
    fn proxy(&self, rig: &Rig, prompt: &str, calls: impl IntoIterator<Item = Reply>) -> Ran {
        rig.mock.script(calls.into_iter().chain([Reply::text("done")]));
        self.proxied(rig, &["--prompt", prompt])
    }

    fn proxied(&self, rig: &Rig, args: &[&str]) -> Ran {
        Spawned::new(rig.command(&["--dev", "--session", "s"]).args(args).env("ALL_PROXY", self.url(""))).wait()
    }
}

fn fetch(url: &str) -> Reply {
    Reply::call("fetch", json!({ "url": url }))
}

fn body_of(request: &Received) -> Value {
    serde_json::from_slice(&request.body).unwrap()
}

#[test]
fn the_network_tools_fit_their_share_of_a_request() {
    let rig = Rig::new();
    rig.calls(&[], []).ok();
    let request = rig.mock.last();
    let is_ours = |tool: &&Value| ["fetch", "search", "clone"].contains(&text(&tool["function"]["name"]));
    let sizes: Vec<_> = list(&request.body["tools"]).iter().filter(is_ours).map(|t| t.to_string().len() + 1).collect();
    assert!(sizes.len() == 3 && sizes.iter().sum::<usize>() <= 750, "{sizes:?}");
}
