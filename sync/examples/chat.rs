//! A chat room with a history. Each line typed is appended to a log that every member keeps.
//!
//! ```sh
//! cargo run --example chat -- listen 127.0.0.1:6367
//! cargo run --example chat -- peer 127.0.0.1:6367
//! ```

use std::error::Error;

use namecast::Node;
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let node = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [how, address] if how == "listen" => Node::builder().listen(address),
        [how, address] if how == "peer" => Node::builder().peer(address),
        _ => return Err("usage: chat listen|peer HOST:PORT".into()),
    };
    let node = node.start().await?;
    let room = node.collection("examples/chat").await?;
    let mut said = room.watch();
    let mut typed = BufReader::new(stdin()).lines();
    loop {
        tokio::select! {
            Some(change) = said.next() => {
                let Some(text) = change.entry.as_ref().and_then(|line| line.value()) else { continue };
                // Strangers' text must not steer the terminal.
                let text = String::from_utf8_lossy(text).replace(char::is_control, " ");
                println!("<{:.6}> {text}", change.author);
            }
            line = typed.next_line() => match line? {
                Some(line) => drop(room.append("lines", line).await?),
                None => break,
            },
        }
    }
    node.shutdown().await;
    Ok(())
}
