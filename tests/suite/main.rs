//! Tests of the real binary, with its socket, database and git. Only the model is scripted.

mod acp;
mod approvals;
mod chat;
mod checks;
mod context;
mod daemon;
mod editor;
mod extending;
mod files;
mod history;
mod instructions;
mod map;
mod providers;
mod robustness;
mod rpc;
mod safety;
mod scripting;
mod sdk;
mod sessions;
mod setup;
mod shell;
mod streams;
mod support;
mod undo;
mod web;
mod workflows;
