//! Seeded random conversations with each engine. A seed fixes the calls, not their timing.

use std::time::Duration;

use fastrand::Rng;
use futures_util::{StreamExt, stream};
use longrein::{Client, Engine, Error, Message, Outcome, Turn};
use longrein_testkit::Reply;

use crate::background::{in_background, subagent};
use crate::support::*;

const STEPS: usize = 30;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn each_prompt_gets_its_own_messages_and_one_outcome() {
    ENGINE.set(Engine::Embedded);
    stream::iter(0..40).for_each_concurrent(8, converse).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn so_it_does_on_the_cli() {
    stream::iter(0..3).for_each_concurrent(3, converse).await;
}

async fn converse(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let scene = Scene::new([]).await;
    scene.api.on("[errand]", [Reply::text("ran").delay(Duration::from_millis(10))]);
    let client = Client::connect(scene.options().allowed_tools(["Bash"])).await.unwrap();
    let (mut turns, mut sent, mut interrupts) = (Vec::new(), Vec::new(), 0);
    for step in 0..STEPS {
        match random.u8(..10) {
            0..3 => {
                let (prompt, answer) = (format!("[prompt {step}]"), format!("answer {step}"));
                scene.api.on(&prompt, script(&mut random, &answer));
                let turn = client.send(prompt).await.unwrap();
                sent.push(turn.prompt_id().clone());
                turns.push((turn, answer));
            }
            3 => {
                let steered = client.steer("and this").await;
                assert!(matches!(steered, Ok(()) | Err(Error::NoTurn)), "{seed}: {steered:?}");
            }
            4 => {
                client.interrupt().await.unwrap();
                interrupts += 1;
            }
            5 if !turns.is_empty() => drop(turns.remove(random.usize(..turns.len()))),
            _ => tokio::time::sleep(Duration::from_millis(random.u64(..20))).await,
        }
    }

    let mut interrupted = 0;
    for (turn, answer) in turns {
        let others = sent.iter().filter(|id| *id != turn.prompt_id()).cloned().collect();
        interrupted += usize::from(!is_completed(seed, turn, &answer, others).await);
    }
    assert!(interrupted <= interrupts, "{seed}");
    scene.api.on("[last]", [Reply::text("still here")]);
    assert_eq!(ask(&client, "[last]").await.text(), "still here", "{seed}");

    let background = client.background();
    soon(client.close()).await.unwrap();
    let leftovers = collect(background).await;
    let mut owners = results(&leftovers).into_iter().flat_map(|own| &own.user_message_uuids);
    assert!(owners.all(Vec::is_empty), "{seed}: {leftovers:?}");
}

fn script(random: &mut Rng, answer: &str) -> Vec<Reply> {
    let call = match random.u8(..4) {
        0 => Some(bash("sleep 0.01")),
        1 => Some(in_background("sleep 0.02")),
        2 => Some(subagent("[errand]")),
        _ => None,
    };
    let delay = Duration::from_millis(random.u64(..20));
    call.into_iter().chain([Reply::text(answer).delay(delay)]).collect()
}

/// Reads a turn, which must hold its own answer if it completed, and nothing of the `others`.
async fn is_completed(
    seed: u64,
    mut turn: Turn,
    answer: &str,
    others: Vec<longrein::protocol::MessageId>,
) -> bool {
    let own = turn.prompt_id().clone();
    let messages = collect(&mut turn).await;
    let answers = messages.iter().filter_map(|message| match message {
        Message::Assistant(reply) => Some(reply.text()).filter(|text| text.starts_with("answer")),
        _ => None,
    });
    let answers: Vec<_> = answers.collect();
    let results = results(&messages);
    let named = results.iter().flat_map(|result| result.user_message_uuids.iter().flatten());
    let named: Vec<_> = named.collect();
    let is_completed = match turn.outcome().await {
        Ok(Outcome::Completed(_)) => true,
        Ok(Outcome::Interrupted(_)) => false,
        other => panic!("{seed}: {other:?}"),
    };

    let mentions = named.iter().filter(|id| ***id == own).count();
    assert!(answers.iter().all(|text| text == answer), "{seed}: {answers:?}");
    assert!(mentions <= 1 && !named.iter().any(|id| others.contains(id)), "{seed}: {messages:?}");
    assert!(!is_completed || (answers.len(), mentions) == (1, 1), "{seed}: {messages:?}");
    is_completed
}
