//! A shared whiteboard in the terminal, which uses each primitive for what it does best.
//!
//! Cursors are a topic: only the latest matters. Shapes are a collection: none is lost, and anyone
//! can move or erase one. Images are objects, which every member copies and serves.
//!
//! ```sh
//! cargo run --example whiteboard -- listen 127.0.0.1:6367
//! cargo run --example whiteboard -- peer 127.0.0.1:6367
//! ```

use std::collections::BTreeMap;
use std::error::Error;

use namecast::{Collection, FeedName, Node, Topic, TopicEvent, payload};
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

const HELP: &str = "point X Y | place NAME X Y | image NAME FILE | save NAME FILE | erase NAME";
const WIDTH: usize = 60;
const HEIGHT: usize = 12;

type Point = (usize, usize);

struct Board {
    room: Topic,
    cursors: BTreeMap<FeedName, Point>,
    shapes: Collection,
    images: Collection,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let node = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [how, address] if how == "listen" => Node::builder().listen(address),
        [how, address] if how == "peer" => Node::builder().peer(address),
        _ => return Err("usage: whiteboard listen|peer HOST:PORT".into()),
    };
    let node = node.start().await?;
    let mut board = Board {
        room: node.join("examples/board/cursors").await?,
        cursors: BTreeMap::new(),
        shapes: node.collection("examples/board/shapes").await?,
        images: node.collection("examples/board/images").await?,
    };
    let (mut shapes, mut images) = (board.shapes.watch(), board.images.watch());
    let mut typed = BufReader::new(stdin()).lines();
    loop {
        board.draw();
        tokio::select! {
            Some(event) = board.room.next() => board.on_cursor(event),
            Some(_) = shapes.next() => {}
            Some(_) = images.next() => {}
            line = typed.next_line() => {
                let Some(line) = line? else { break };
                if let Err(error) = board.obey(&line).await {
                    eprintln!("{error}");
                }
            }
        }
    }
    node.shutdown().await;
    Ok(())
}

impl Board {
    async fn obey(&self, line: &str) -> Result<(), Box<dyn Error>> {
        let point = |x: &str, y: &str| -> Result<_, Box<dyn Error>> {
            Ok(payload::encode::<Point>(&(x.parse()?, y.parse()?)))
        };
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["point", x, y] => self.room.set(point(x, y)?)?,
            // The latest write to a path wins, whoever made it: placing a shape again moves it.
            ["place", name, x, y] => drop(self.shapes.put(name, point(x, y)?).await?),
            // A large value becomes an object by itself.
            ["image", name, file] => {
                drop(self.images.put(name, tokio::fs::read(file).await?).await?)
            }
            ["save", name, file] => {
                let image = self.images.get(name).await?.ok_or("there is no such image")?;
                tokio::fs::write(file, image).await?;
                println!("saved {file}");
            }
            ["erase", name] => {
                drop(tokio::try_join!(self.shapes.remove(name), self.images.remove(name))?)
            }
            _ => return Err(HELP.into()),
        }
        Ok(())
    }

    fn on_cursor(&mut self, event: TopicEvent) {
        match event {
            TopicEvent::Update(update) => {
                self.cursors.extend(payload::decode(&update.value).map(|at| (update.feed, at)));
            }
            TopicEvent::Left(member) => drop(self.cursors.remove(&member)),
            _ => {}
        }
    }

    fn draw(&self) {
        let (mut canvas, mut legend) = ([['.'; WIDTH]; HEIGHT], Vec::new());
        let mut mark = |name: String, glyph: char, (x, y): Point| {
            canvas[y.min(HEIGHT - 1)][x.min(WIDTH - 1)] = glyph;
            legend.push(format!("{name} at {x},{y}"));
        };
        for shape in self.shapes.merged() {
            if let Some(Ok(at)) = shape.value().map(|value| payload::decode(value)) {
                let name = printable(shape.path());
                mark(name.clone(), name.chars().next().unwrap_or('?'), at);
            }
        }
        for (member, &at) in &self.cursors {
            mark(format!("{:.6}'s cursor", member.author()), '+', at);
        }
        legend.extend(
            self.images.merged().iter().map(|it| format!("image {}", printable(it.path()))),
        );
        canvas.iter().for_each(|row| println!("{}", String::from_iter(row)));
        println!("{}\n{HELP}", legend.join("; "));
    }
}

/// Strangers' text must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
