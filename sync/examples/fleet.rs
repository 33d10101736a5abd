//! A sensor fleet: a wildcard dashboard, a retained value, a command and an alarm log.

use futures_util::StreamExt;
use namecast::{Node, TopicEvent, WatchEvent, WatchOptions};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Reading {
    celsius: f32,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let relay = Node::builder().listen("127.0.0.1:0").keep("site").start().await?;
    let leaf = || Node::builder().peer(&relay.listeners()[0]).start();
    let (garden, cellar, office) = (leaf().await?, leaf().await?, leaf().await?);

    // One sensor leaves its reading with the relay, and sleeps.
    garden.retain("site/garden/temp", r#"{"celsius": 8.5}"#).await?;
    garden.shutdown().await;

    // The other stays. It takes the office's commands, and logs an alarm if it is over a limit.
    let (sensor, _) = cellar.join("site/cellar/temp").await?.split();
    sensor.set_json(&Reading { celsius: 12.0 })?;
    let mut limits = cellar.service_for("site/cellar/limit", [office.author().public()])?;
    let alarms = cellar.collection("site/alarms").await?;
    tokio::spawn(async move {
        while let Some(request) = limits.next().await {
            match request.json::<Reading>() {
                Ok(limit) if limit.celsius < 12.0 => {
                    alarms.append("cellar", "too warm").await?;
                    request.reply("alarm")?;
                }
                Ok(_) => request.reply("fine")?,
                Err(error) => request.fail(&error.to_string())?,
            }
        }
        Ok::<_, namecast::Error>(())
    });

    let dashboard = office.subscribe(&"site/*/temp".parse()?).await?;
    let updates = dashboard.filter_map(async |event| match event {
        TopicEvent::Update(update) => Some(update),
        _ => None,
    });
    for update in updates.take(2).collect::<Vec<_>>().await {
        println!("{}: {} °C", update.topic, update.json::<Reading>()?.celsius);
    }

    let response = office.call_json("site/cellar/limit", &Reading { celsius: 10.0 }).await?;
    println!("the cellar says {:?}", response.value);

    let log = office.collection("site/alarms").await?;
    let mut changes = log.changes(WatchOptions::default()).await?;
    while let Some(event) = changes.next().await {
        if let WatchEvent::Changed(change) = event?
            && let Some(entry) = change.entry
        {
            println!("alarm in the {}: {:?}", entry.path(), log.value(&entry).await?);
            break;
        }
    }
    Ok(())
}
