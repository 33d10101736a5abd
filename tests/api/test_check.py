"""The listing of a small crate loses a line for each break, and for nothing else."""

import json
import subprocess
import unittest
from pathlib import Path

from listing import listing

CRATE = """
mod inner {
    pub enum Closed { A, B(u8) }
    #[non_exhaustive] pub enum Open { A }
    #[derive(Clone)] pub struct Plain { pub a: u8 }
    pub struct Opaque { a: u8 }
    impl Opaque { pub fn get(&self, at: u8) -> Option<Closed> { todo!() } }
    pub trait App { fn handle(&self); }
    pub fn run<T: Clone>(it: T) {}
}
pub use inner::{App, Closed, Opaque, Open, Plain, run};
"""

# What is replaced, by what, and the item that must be reported.
BREAKS = [
    (", run}", "}", "run"),
    ("pub fn get", "fn get", "Opaque::get"),
    ("at: u8", "at: u16", "Opaque::get"),
    ("Option<Closed>", "Option<Open>", "Opaque::get"),
    ("get(&self", "get(&mut self", "Opaque::get"),
    ("T: Clone", "T: Clone + Send", "run"),
    ("B(u8)", "B(u8), C", "Closed"),
    ("B(u8)", "B(u8, u8)", "Closed::B"),
    ("pub enum Closed", "#[non_exhaustive] pub enum Closed", "Closed"),
    ("Open { A }", "Open { B }", "Open::A"),
    ("pub a: u8", "pub a: u8, pub b: u8", "Plain"),
    ("pub a: u8", "pub a: u8, b: u8", "Plain"),
    ("#[derive(Clone)]", "", "Plain"),
    ("Opaque { a: u8", "Opaque { a: std::rc::Rc<u8>", "Opaque"),
    ("fn handle(&self);", "fn handle(&self); fn more(&self);", "App"),
]

HARMLESS = [
    ("inner", "moved"),
    ("mod inner", "pub mod inner"),
    ("{App, Closed, Opaque, Open, Plain, run}", "*"),
    ("pub use", "pub use inner::Closed as C; pub use"),
    ("at: u8", "index: u8"),
    ("<T: Clone>(it: T)", "<T>(it: T) where T: Clone"),
    ("pub fn get", "pub fn new() {} pub const fn get"),
    ("Open { A }", "Open { A, B }"),
    ("Opaque { a: u8", "Opaque { a: u8, b: u8"),
    ("fn handle(&self);", "fn handle(&self); fn more(&self) {}"),
]


def listing_of(source: str, released: list[str]) -> list[str]:
    rustdoc = [str(Path(__file__).with_name("rustdoc")), "-", "--edition=2024", "--crate-name=x"]
    rustdoc += ["--crate-type=lib", "-Zunstable-options", "--output-format=json", "--out-dir=-"]
    output = subprocess.run(rustdoc, input=source.encode(), stdout=subprocess.PIPE, check=True)
    return listing([json.loads(output.stdout)], released)


class Changes(unittest.TestCase):
    released = listing_of(CRATE, [])

    def broken_by(self, old: str, new: str) -> set[str]:
        self.assertIn(old, CRATE)
        lost = set(self.released) - set(listing_of(CRATE.replace(old, new), self.released))
        return {line.split()[0] for line in lost}

    def test_a_break_names_its_item(self) -> None:
        for old, new, item in BREAKS:
            with self.subTest(new):
                self.assertEqual(self.broken_by(old, new), {f"x::{item}"})

    def test_moving_and_adding_break_nothing(self) -> None:
        for old, new in HARMLESS:
            with self.subTest(new):
                self.assertEqual(self.broken_by(old, new), set())


if __name__ == "__main__":
    unittest.main()
