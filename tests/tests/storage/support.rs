//! What these tests share.

use std::path::Path;
use std::time::Duration;

use namecast::{Collection, Node, NodeBuilder};
use namecast_tests::PATIENCE;

pub(crate) fn router() -> NodeBuilder {
    Node::builder().listen("127.0.0.1:0")
}

pub(crate) fn leaf_of(router: &Node) -> NodeBuilder {
    Node::builder().peer(&router.listeners()[0])
}

pub(crate) async fn start(builder: NodeBuilder) -> Node {
    builder.start().await.unwrap()
}

pub(crate) async fn alone_in(home: impl AsRef<Path>) -> Node {
    start(Node::builder().home(home.as_ref())).await
}

pub(crate) async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.expect("it ends in time")
}

pub(crate) async fn until(mut holds: impl FnMut() -> bool) {
    soon(async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}

pub(crate) fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(len as u64).fill(&mut bytes);
    bytes
}

pub(crate) async fn text(collection: &Collection, path: &str) -> Option<String> {
    collection.get(path).await.unwrap().map(|value| String::from_utf8(value.into()).unwrap())
}

/// The names of the files in `folder` that have this extension.
pub(crate) fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<std::path::PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}
