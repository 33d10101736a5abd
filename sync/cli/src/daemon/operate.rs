//! The daemon's side of `peer rm` and `backup`.

use anyhow::{Result, ensure};
use namecast::{Address, Node};
use tokio::io::AsyncReadExt;

use crate::control::Caller;
use crate::record::{Kind, Record};

/// How much of a backup travels at once.
const PART: usize = 1 << 20;

pub(super) fn remove_peer(node: &Node, address: &Address) -> Result<()> {
    let is_removed = node.remove_peer(address);
    ensure!(is_removed, "the daemon does not dial {address}; `namecast peer ls` lists its peers");
    Ok(())
}

pub(super) async fn backup(node: &Node, caller: &mut Caller) -> Result<()> {
    let (mut reader, writer) = tokio::io::duplex(PART);
    let send = async {
        loop {
            let mut part = Vec::with_capacity(PART);
            if reader.read_buf(&mut part).await? == 0 {
                return anyhow::Ok(());
            }
            caller.send_record(Record::new(Kind::Part, "", part)).await?;
        }
    };
    tokio::try_join!(async { Ok(node.backup(writer).await?) }, send).map(drop)
}
