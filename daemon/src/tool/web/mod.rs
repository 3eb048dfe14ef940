//! The tools that reach the network.
//!
//! A URL in one of their successful results counts as given from then on. So none of them repeats its
//! arguments there, and `echo` deals with the servers that do.

pub mod checkout;
mod clone;
mod echo;
mod fetch;
mod html;
mod reach;
mod search;

use std::sync::Arc;

use super::{Tool, register};

pub fn tools() -> Vec<Arc<dyn Tool>> {
    vec![register::<search::Search>(), register::<fetch::Fetch>(), register::<clone::CloneCall>()]
}
