//! The client's CPU time for a frame with 100 players and 3,000 pellets in view. Linux only.
//!
//! `cargo bench -p namecast-petri --bench frame`
//!
//! The client is the real one, at 1920x1080 and 60 frames a second, with everything but the
//! upload to the graphics card. The other players are bots on a node that it dials over loopback.
//!
//! With `-- --browser`, Chromium then takes its place. That needs a run of `game/web/test` first.
//!
//! With `-- --worlds`, it plays among 19 hunters instead, in the classic dish and in the default world.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use eframe::egui::{self, Event, Key, Modifiers, RawInput, Shape, TextureId, Vec2, vec2};
use eframe::epaint::ClippedShape;
use namecast::{Address, Node, generate_key};
use petri::bots::{Bot, Kind};
use petri::netcode::{Player, Spawn};
use petri::rules::{Extent, Mass, World};
use petri::session::{DEFAULT_WORLD, Invite, Network, Reach, Session, definition_called};
use petri::views::{Client, PreferenceFile};

/// Enough that a hundred are in view, wherever the client spawns.
const BOTS: usize = 125;
const FRAME: Duration = Duration::from_micros(16_667);
const WARM_FRAMES: u32 = 600;
const FRAMES: u32 = 600;
/// In a real world, the players first get a minute to grow.
const GAME_FRAMES: u32 = 3600;
const HUNTERS: usize = 19;

/// A world about as large as one view, in which nobody is eaten and the pellets last.
fn world() -> World {
    let mut world =
        World { region_size: 1600, extent: Extent::Bounded(1), ..World::named("frame") };
    let rules = &mut world.rules;
    (rules.pellet_area, rules.pellet_mass) = (500.0, Mass::new(0.1));
    (rules.speed, rules.eat_ratio, rules.virus_area) = (1.0, 10.0, 1e15);
    world
}

fn main() -> anyhow::Result<()> {
    println!(
        "| World | Cells drawn | Pellets drawn | Drawing (ms a frame) | Netcode thread (ms) | Sum (ms) |"
    );
    println!("|---|---|---|---|---|---|");
    if env::args().any(|argument| argument == "--worlds") {
        ["dish", DEFAULT_WORLD].repeat(2).into_iter().try_for_each(play_in)
    } else {
        stand_in_crowd()
    }
}

fn play_in(name: &str) -> anyhow::Result<()> {
    let (runtime, world) = (runtime()?, definition_called(name));
    let host = runtime.block_on(Node::builder().listen("127.0.0.1:0").start())?;
    let mut bots = Vec::new();
    for number in 0..HUNTERS {
        let player = Player::in_world(world.clone(), Bot::profile(number))?;
        let bot = Bot::new(player, Kind::Hunter, Spawn::Anywhere, number as u64);
        bots.push(host.spawn(generate_key(), bot)?);
    }
    measure_desktop(host.listeners()[0].clone(), world.into(), [GAME_FRAMES; 2], true)
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()
}

fn stand_in_crowd() -> anyhow::Result<()> {
    let runtime = runtime()?;
    let mut host = Node::builder().listen("127.0.0.1:0");
    if env::args().any(|argument| argument == "--browser") {
        host = host.listen("ws://127.0.0.1:0").web("../target/web");
    }
    let host = runtime.block_on(host.start())?;
    let mut bots = Vec::new();
    for number in 0..BOTS {
        let player = Player::new(world(), Bot::profile(number))?;
        let bot = Bot::new(player, Kind::Walker, Spawn::Anywhere, number as u64);
        bots.push(host.spawn(generate_key(), bot)?);
    }
    let listeners = host.listeners();
    measure_desktop(listeners[0].clone(), Invite::open(world()), [WARM_FRAMES, FRAMES], false)?;
    if let Some(port) = listeners.get(1).and_then(Address::port) {
        let link = format!("http://127.0.0.1:{port}/#{}", Invite::open(world()));
        println!();
        let status = Command::new("node").args(["web/tests/bench.js", &link]).status()?;
        anyhow::ensure!(status.success(), "the browser's run failed");
    }
    Ok(())
}

fn measure_desktop(
    host: Address,
    invite: Invite,
    [warm_frames, frames]: [u32; 2],
    plays: bool,
) -> anyhow::Result<()> {
    let network = Network::start(Reach { peers: vec![host], ..Reach::default() })?;
    let name = invite.world().name.clone();
    let session = Session::new(network, invite);
    let mut client = Client::in_game(PreferenceFile::default(), session)?;

    let (ctx, start) = (egui::Context::default(), Instant::now());
    let mut frame = || {
        let begun = Instant::now();
        let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, vec2(1920.0, 1080.0)));
        let time = Some(start.elapsed().as_secs_f64());
        let events = if plays { input(start.elapsed()) } else { Vec::new() };
        let mut output = ctx
            .run_ui(RawInput { screen_rect, time, events, ..RawInput::default() }, |ui| {
                client.ui(ui)
            });
        output.textures_delta.clear();
        let drawn = cells_and_pellets(&output.shapes);
        std::hint::black_box(ctx.tessellate(output.shapes, output.pixels_per_point));
        thread::sleep(FRAME.saturating_sub(begun.elapsed()));
        drawn
    };
    for _ in 0..warm_frames {
        frame();
    }
    let (before, timed) = ([cpu_ms("frame")?, cpu_ms("netcode")?], Instant::now());
    let drawn: Vec<_> = (0..frames).map(|_| frame()).collect();
    let drawing = (cpu_ms("frame")? - before[0]) / f64::from(frames);
    let netcode = (cpu_ms("netcode")? - before[1]) / timed.elapsed().div_duration_f64(FRAME);
    let [cells, pellets] =
        [0, 1].map(|kind| drawn.iter().map(|it| it[kind]).sum::<usize>() / drawn.len());
    let sum = drawing + netcode;
    println!("| {name} | {cells} | {pellets} | {drawing:.2} | {netcode:.2} | {sum:.2} |");
    Ok(())
}

/// Steers in wide circles. Every few seconds it presses Enter twice, which plays again after a death,
/// and otherwise opens and closes the chat.
fn input(elapsed: Duration) -> Vec<Event> {
    let pointer = egui::pos2(960.0, 540.0) + Vec2::angled(elapsed.as_secs_f32() / 4.0) * 300.0;
    let key = |pressed| Event::Key {
        key: Key::Enter,
        physical_key: None,
        pressed,
        repeat: false,
        modifiers: Modifiers::NONE,
    };
    let presses = elapsed.as_millis() % 3000 < 2 * FRAME.as_millis();
    [Event::PointerMoved(pointer)]
        .into_iter()
        .chain([true, false].map(key).into_iter().filter(|_| presses))
        .collect()
}

/// A cell is a plain mesh, and a pellet is four vertices of a textured one.
fn cells_and_pellets(shapes: &[ClippedShape]) -> [usize; 2] {
    shapes.iter().fold([0, 0], |[cells, pellets], clipped| match &clipped.shape {
        Shape::Mesh(mesh) if mesh.texture_id == TextureId::default() => [cells + 1, pellets],
        Shape::Mesh(mesh) => [cells, pellets + mesh.vertices.len() / 4],
        _ => [cells, pellets],
    })
}

/// The CPU time of this process's threads whose names start with `name`.
fn cpu_ms(name: &str) -> anyhow::Result<f64> {
    let mut nanoseconds = 0.0;
    for thread in fs::read_dir("/proc/self/task")? {
        let folder = thread?.path();
        let read = |file| fs::read_to_string(folder.join(file));
        if read("comm")?.starts_with(name) {
            nanoseconds +=
                read("schedstat")?.split(' ').next().unwrap_or_default().parse::<f64>()?;
        }
    }
    Ok(nanoseconds / 1e6)
}
