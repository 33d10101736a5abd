//! Objects between real nodes.

use std::fs;

use namecast::Node;
use tempfile::tempdir;

use crate::storage::support::*;

const S: usize = 8192;

#[tokio::test]
async fn objects_of_every_edge_size_cross_a_link_whole() {
    let (home, folder) = (tempdir().unwrap(), tempdir().unwrap());
    let holder = start(router().home(home.path())).await;
    let reader = start(leaf_of(&holder)).await;
    let path = folder.path().join("copy");
    for len in [0, 1, S - 1, S, S + 1, 2 * S, 256 * S + 1] {
        let (bytes, mut done) = (noise(len), u64::MAX);
        let object = holder.put_object(&bytes[..]).await.unwrap();
        assert!(reader.get_object(&object).await.unwrap() == bytes);
        reader.save_object(&object, &path, |so_far| done = so_far).await.unwrap();
        assert!(fs::read(&path).unwrap() == bytes && done == len as u64, "{len} bytes");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[tokio::test]
async fn an_interrupted_download_resumes_and_a_torn_one_starts_again() {
    let (folder, bytes) = (tempdir().unwrap(), noise(1500 * S));
    let node = start(Node::builder()).await;
    let (object, path) = (node.put_object(&bytes[..]).await.unwrap(), folder.path().join("copy"));
    for torn in [false, true] {
        let (progress, mut seen) = tokio::sync::watch::channel(0);
        tokio::select! {
            biased;
            _ = seen.wait_for(|&done| done > 0) => {}
            _ = node.save_object(&object, &path, |done| progress.send(done).unwrap()) => {
                panic!("more than the read-ahead arrived in one step");
            }
        }
        let partial = files(&folder, "part").pop().unwrap();
        if torn {
            fs::write(partial, vec![0; 3 * S]).unwrap();
        }
        let mut steps = Vec::new();
        node.save_object(&object, &path, |done| steps.push(done)).await.unwrap();
        assert!(steps[0] > 0 && steps.contains(&0) == torn, "{steps:?}");
        assert!(fs::read(&path).unwrap() == bytes);
    }
}

#[tokio::test]
async fn a_holder_of_false_segments_is_abandoned_for_an_honest_one() {
    let (home, bytes) = (tempdir().unwrap(), noise(100 * S));
    let honest = start(router()).await;
    honest.put_object(&bytes[..]).await.unwrap();
    let liar = start(leaf_of(&honest).home(home.path())).await;
    let object = liar.put_object(&bytes[..]).await.unwrap();
    let file = files(home.path().join("objects"), "object").pop().unwrap();
    let mut stored = fs::read(&file).unwrap();
    stored[50 * S] ^= 1;
    fs::write(file, stored).unwrap();

    let reader = start(leaf_of(&honest)).await;
    let route = object.name(liar.root()).segment(50);
    assert!(soon(reader.fetch(&route)).await.unwrap().content() != bytes[50 * S..51 * S]);
    assert!(reader.get_object(&object).await.unwrap() == bytes);
}

#[tokio::test]
async fn an_entrys_object_is_fetched_across_two_routers_with_its_author_gone() {
    let near = start(router().cs_packets(0)).await;
    let far = start(router().cs_packets(0).peer(&near.listeners()[0])).await;
    let (author, replica) = (start(leaf_of(&near)).await, start(leaf_of(&near)).await);
    let _kept = replica.collection("album").await.unwrap();
    let album = author.collection("album").await.unwrap();
    soon(album.put("photo", noise(500_000)).await.unwrap().replicated()).await.unwrap();
    author.shutdown().await;

    let newcomer = start(leaf_of(&far)).await;
    let album = newcomer.collection("album").await.unwrap();
    until(|| album.len() == 1).await;
    assert!(album.get("photo").await.unwrap().unwrap() == noise(500_000));
}

#[tokio::test]
async fn an_object_goes_when_nothing_keeps_it() {
    let home = tempdir().unwrap();
    let stored = || files(home.path().join("objects"), "object").len();
    let node = alone_in(&home).await;
    let pinned = node.put_object(&noise(9000)[..]).await.unwrap();
    let album = node.collection("album").await.unwrap();
    album.put_all([("a", noise(9001)), ("b", noise(9001)), ("c", noise(9002))]).await.unwrap();
    album.put_all([("a", "small"), ("c", "small")]).await.unwrap();
    until(|| stored() == 2).await;
    node.shutdown().await;

    let node = alone_in(&home).await;
    assert_eq!(node.get_object(&pinned).await.unwrap(), noise(9000));
    node.remove_object(&pinned).await.unwrap();
    until(|| stored() == 1).await;
    let album = node.collection("album").await.unwrap();
    assert_eq!(album.get("b").await.unwrap().unwrap(), noise(9001));
}
