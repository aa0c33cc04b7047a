//! A web page that approves an agent's tool calls.

fn main() {}
