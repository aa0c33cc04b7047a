//! What is measured.

mod build;
mod callbacks;
mod commands;
mod files;
mod growth;
mod memory;
mod runs;
mod sessions;
mod stores;
mod warm;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use crate::Result;

pub(crate) fn all() -> Vec<(&'static str, LocalBoxFuture<'static, Result>)> {
    vec![
        ("build", build::clean_builds().boxed_local()),
        ("reply", runs::one_reply().boxed_local()),
        ("read", runs::read_turns().boxed_local()),
        ("bash", runs::bash_turns().boxed_local()),
        ("stream", runs::stream().boxed_local()),
        ("throughput", runs::throughput().boxed_local()),
        ("long", runs::long_session().boxed_local()),
        ("subagents", runs::subagents().boxed_local()),
        ("callbacks", callbacks::round_trips().boxed_local()),
        ("memory", memory::waiting_sessions().boxed_local()),
        ("warm", warm::to_the_result().boxed_local()),
        ("list", sessions::list().boxed_local()),
        ("transcript", sessions::read_and_fork().boxed_local()),
        ("resume", sessions::resume().boxed_local()),
        ("stores", stores::each_store().boxed_local()),
        ("search", files::search().boxed_local()),
        ("edit", files::edit().boxed_local()),
        ("commands", commands::executables().boxed_local()),
        ("growth", growth::tenfold().boxed_local()),
    ]
}
