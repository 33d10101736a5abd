//! `service`.

use anyhow::Result;

use super::environment::Environment;
use crate::args::service::ServiceCommand;

pub(super) async fn run(_: &Environment, command: ServiceCommand) -> Result<()> {
    match command {}
}
