//! Two nodes share a topic, a collection and an object.

use namecast::{Node, TopicEvent};

#[tokio::main]
async fn main() -> Result<(), namecast::Error> {
    let alice = Node::builder().listen("127.0.0.1:0").start().await?;
    let bob = Node::builder().peer(&alice.listeners()[0]).start().await?;

    // A topic holds each member's latest value.
    let cursor = alice.join("board/cursors").await?;
    cursor.set("12,40")?;
    let mut room = bob.join("board/cursors").await?;
    while let Some(event) = room.next().await {
        if let TopicEvent::Update(update) = event {
            println!("Alice points at {:?}", update.value);
            break;
        }
    }

    // A collection loses nothing, even for those who come later.
    let shapes = alice.collection("board/shapes").await?;
    shapes.put("circle/1", "red").await?;
    let copy = bob.collection("board/shapes").await?;
    if let Some(change) = copy.watch().next().await {
        println!("Alice drew {}", change.path);
    }

    // An object may have any size, and is named by its hash.
    let image = alice.put_object(&[7; 100_000][..]).await?;
    println!("Bob fetched {} bytes", bob.get_object(&image).await?.len());
    Ok(())
}
