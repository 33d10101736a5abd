//! Double-entry books of all mass, checked against the true cells at every tick.

use std::collections::BTreeMap;

use serde::Serialize;

use super::swarm::{Records, Swarm};
use crate::netcode::{Item, PlayerId, Record};
use crate::rules::Mass;

/// Where the players' mass came from and went. The first two add up to the next five.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Ledger {
    /// Given to new lives.
    pub spawned: f64,
    /// Eaten as pellets, blobs and viruses.
    pub harvested: f64,
    /// Paid for blobs.
    pub ejected: f64,
    /// Lost to decay and to the cap.
    pub decayed: f64,
    /// Gone with players that crashed.
    pub departed: f64,
    /// Cells that were granted and not received, mostly because the eater died first.
    pub undelivered: f64,
    /// In cells at the end.
    pub in_play: f64,
    /// Mass that changed with no entry, or was received with no grant. It should be 0.
    pub unaccounted: f64,
}

#[derive(Debug, Default)]
pub(super) struct Accounts {
    /// What each player should weigh.
    balances: BTreeMap<PlayerId, Mass>,
    /// Grants that have not been received.
    open: BTreeMap<(Item, PlayerId), Mass>,
    /// How often each cell was granted.
    cells: BTreeMap<Item, u32>,
    spawned: Mass,
    harvested: Mass,
    ejected: Mass,
    decayed: Mass,
    departed: Mass,
    unaccounted: Mass,
}

impl Accounts {
    /// Enters one tick's records, and compares each balance with the true cells.
    pub(super) fn record_tick(&mut self, swarm: &Swarm, journals: &[Records]) {
        for (_, record) in journals.iter().flatten() {
            if let Record::Granted { item, to, mass } = *record {
                self.open.insert((item, to), mass);
            }
        }
        for ((bot, player), journal) in swarm.players().zip(journals) {
            let before = self.balances.get(&bot.id).copied().unwrap_or_default();
            let (mut credit, mut debit) = (before, player.mass());
            for (_, record) in journal {
                let (gain, loss) = self.enter(bot.id, record);
                (credit, debit) = (credit + gain, debit + loss);
            }
            self.unaccounted += credit.max(debit) - credit.min(debit);
            self.balances.insert(bot.id, player.mass());
        }
    }

    /// Returns what `record` adds to its player, and what it takes.
    fn enter(&mut self, player: PlayerId, record: &Record) -> (Mass, Mass) {
        let (mut gain, mut loss) = (Mass::ZERO, Mass::ZERO);
        match *record {
            Record::Spawned(mass) => (self.spawned, gain) = (self.spawned + mass, mass),
            Record::Ejected(mass) => (self.ejected, loss) = (self.ejected + mass, mass),
            Record::Decayed(mass) => (self.decayed, loss) = (self.decayed + mass, mass),
            Record::Granted { item: item @ Item::Cell(..), mass, .. } => {
                *self.cells.entry(item).or_default() += 1;
                loss = mass;
            }
            // What counts is what the owner gave, not what the receiver says that it got.
            Record::Received { item, .. } => {
                gain = self.open.remove(&(item, player)).unwrap_or_default();
                if !matches!(item, Item::Cell(..)) {
                    self.harvested += gain;
                }
            }
            _ => {}
        }
        (gain, loss)
    }

    pub(super) fn depart(&mut self, swarm: &Swarm, slot: usize) {
        self.departed += self.balances.remove(&swarm.slots[slot].id).unwrap_or_default();
    }

    pub(super) fn cells_eaten(&self) -> usize {
        self.cells.len()
    }

    pub(super) fn double_grants(&self) -> usize {
        self.cells.values().filter(|&&grants| grants > 1).count()
    }

    pub(super) fn close(&self, swarm: &Swarm) -> Ledger {
        let cells = self.open.iter().filter(|((item, _), _)| matches!(item, Item::Cell(..)));
        Ledger {
            spawned: self.spawned.units(),
            harvested: self.harvested.units(),
            ejected: self.ejected.units(),
            decayed: self.decayed.units(),
            departed: self.departed.units(),
            undelivered: cells.map(|(_, &mass)| mass).sum::<Mass>().units(),
            in_play: swarm.players().map(|(_, player)| player.mass()).sum::<Mass>().units(),
            unaccounted: self.unaccounted.units(),
        }
    }
}
