//! `AskUserQuestion`.

use longrein::hook::{PermissionRequest, PostToolUse, PreToolUse};
use longrein::{Answer, AnswerError, Decision, Options, PreviewFormat, Questions};
use longrein_testkit::Reply;
use serde_json::json;

use crate::common::*;
use crate::support::*;

async fn asking(preview: &str) -> Scene {
    let extras = json!({
        "question": "Which extras?",
        "header": "Extras",
        "multiSelect": true,
        "options": [
            { "label": "Salt, coarse", "description": "A pinch" },
            { "label": "Pepper", "description": "A twist" },
        ],
    });
    let input = json!({ "questions": [colour_question(preview), extras] });
    Scene::new([Reply::tool("AskUserQuestion", input)]).await
}

fn answering(scene: &Scene, answer: fn(&Questions) -> Decision) -> (Options, Log<Questions>) {
    let asked = Log::new();
    let log = asked.clone();
    let options = scene.options().on_question(async move |questions| {
        log.push(questions.clone());
        Ok(answer(&questions))
    });
    (options, asked)
}

#[apply(on_both_engines)]
async fn choices_and_own_words_reach_the_model() {
    let scene = asking("teal").await;
    let (options, _) = answering(&scene, |asked| {
        let extras = Answer::choices(["Salt, coarse", "Pepper"]).and_text("Lime");
        asked.answer([(&asked[0], Answer::text("Mauve")), (&asked[1], extras)]).unwrap()
    });
    scene.finish(options).await;

    let told = &scene.tool_results()[0];
    assert!(!told.is_error);
    assert!(
        ["Mauve", "Salt, coarse", "Pepper", "Lime"].iter().all(|part| told.text.contains(part))
    );
}

#[apply(on_both_engines)]
async fn one_response_takes_the_place_of_answers() {
    let scene = asking("teal").await;
    let (options, _) = answering(&scene, |asked| asked.respond("Surprise me"));
    scene.finish(options).await;

    let told = &scene.tool_results()[0].text;
    assert!(told.contains("Surprise me") && !told.contains("Which colour?"), "{told}");
}

#[apply(on_both_engines)]
async fn an_answer_that_fits_no_question_is_an_error() {
    let scene = asking("teal").await;
    let (options, asked) = answering(&scene, |_| Decision::deny("Later"));
    scene.finish(options).await;
    let asked = first(&asked).await;

    let error = |answers: &[(&str, Answer)]| asked.answer(answers.to_vec()).unwrap_err();
    let colour = |answer| ("Which colour?", answer);
    let teal = colour(Answer::choice("Teal"));
    assert!(matches!(error(&[("Colour", Answer::choice("Teal"))]), AnswerError::NoSuchQuestion(_)));
    assert!(matches!(error(&[colour(Answer::choice("teal"))]), AnswerError::NoSuchOption { .. }));
    assert!(matches!(
        error(&[colour(Answer::choices(["Teal", "Red"]))]),
        AnswerError::SingleChoice(_)
    ));
    assert!(matches!(error(&[teal.clone(), teal]), AnswerError::AnsweredTwice(_)));
    assert_eq!(
        [error(&[]), error(&[colour(Answer::text(" "))])],
        [const { AnswerError::Empty }; 2]
    );
}

#[apply(on_both_engines)]
async fn questions_reach_can_use_tool_past_a_rule_and_a_hook_that_allow_everything() {
    let scene = asking("teal").await;
    let options =
        scene.options().allowed_tools(["AskUserQuestion"]).can_use_tool(async |request| {
            assert_eq!(request.tool_name, "AskUserQuestion");
            Ok(request.questions().unwrap().answer([("Which colour?", Answer::choice("Red"))])?)
        });
    scene.finish(options.on(|event: &PermissionRequest| event.decide(Decision::allow()))).await;

    assert!(scene.tool_results()[0].text.contains("Red"));
}

#[apply(on_both_engines)]
async fn a_list_of_tools_must_name_the_question_tool() {
    for tools in [&["Read"][..], &["Read", "AskUserQuestion"]] {
        let scene = asking("teal").await;
        let (options, asked) = answering(&scene, |asked| asked.respond("Any"));
        scene.finish(options.tools(tools.to_vec())).await;
        assert_eq!(asked.all().len(), tools.len() - 1);
    }
}

#[apply(on_both_engines)]
async fn too_many_questions_or_too_few_options_go_back_to_the_model() {
    let mut lone = colour_question("teal");
    lone["options"].as_array_mut().unwrap().pop();
    let ask = |questions| Reply::tool("AskUserQuestion", json!({ "questions": questions }));
    let scene = Scene::new([ask(vec![colour_question("teal"); 5]), ask(vec![lone])]).await;
    let (options, asked) = answering(&scene, |asked| asked.respond("Any"));
    scene.finish(options).await;

    assert!(asked.all().is_empty());
    assert_eq!(scene.tool_results().iter().filter(|result| result.is_error).count(), 2);
}

#[apply(on_both_engines)]
async fn markdown_previews_come_as_written() {
    let scene = asking("```\n<teal>\n```").await;
    let (options, asked) = answering(&scene, |asked| asked.respond("Any"));
    scene.finish(options.question_preview_format(PreviewFormat::Markdown)).await;

    let asked = first(&asked).await;
    assert_eq!(asked.preview_format(), &PreviewFormat::Markdown);
    let previews: Vec<_> =
        asked[0].options.iter().map(|option| option.preview.as_deref()).collect();
    assert_eq!(previews, [Some("```\n<teal>\n```"), None]);
}

#[apply(on_both_engines)]
async fn an_html_preview_with_too_many_tags_is_replaced() {
    let scene = asking(&"<div>".repeat(1001)).await;
    let (options, asked) = answering(&scene, |asked| asked.respond("Any"));
    scene.finish(options.question_preview_format(PreviewFormat::Html)).await;

    let preview = first(&asked).await[0].options[0].preview.clone().unwrap();
    assert!(preview.contains("too large"), "{preview}");
}

#[apply(on_both_engines)]
async fn html_previews_are_sanitised_wherever_the_host_sees_them() {
    let html = r#"<div style="color:teal" onclick="bad()">Teal<img src=x onerror="bad()"><iframe src="bad()"></iframe></div>"#;
    let scene = asking(&format!(r#"{html}<a href="javascript:bad()"></a>"#)).await;
    let (options, asked) =
        answering(&scene, |asked| asked.answer([(&asked[0], Answer::choice("Teal"))]).unwrap());
    let (before, after) = (Log::<PreToolUse>::new(), Log::<PostToolUse>::new());
    let options =
        options.question_preview_format(PreviewFormat::Html).noting(&before).noting(&after);
    let messages = scene.messages(options).await;

    let preview = first(&asked).await[0].options[0].preview.clone().unwrap();
    assert!(preview.starts_with(r#"<div style="color:teal">Teal</div>"#), "{preview}");
    let seen = json!([preview, messages, first(&before).await, first(&after).await]).to_string();
    assert!(!seen.contains("bad()"), "{seen}");
}
