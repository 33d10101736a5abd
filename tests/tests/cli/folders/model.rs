//! Three authors edit, remove, push and pull at random.

use std::collections::BTreeSet;
use std::fs;

use namecast_tests::Daemon;

use super::site::*;
use crate::cli::shell::*;

const PATHS: [&str; 5] = ["a", "b", "b/c", "d/e", "d"];
const STEPS: usize = 120;

/// Removes what is in the way of a new file at `path`, and returns the texts that went.
fn clear(site: &Site, path: &str) -> Vec<String> {
    let before = site.tree();
    let parent = path.split('/').next().unwrap();
    if site.path(parent).is_file() {
        site.remove(parent);
    } else if site.path(path).exists() {
        site.remove(path);
    }
    let after = site.tree();
    before.into_iter().filter(|it| !after.contains_key(&it.0)).map(|it| it.1).collect()
}

fn play(seed: u64) {
    let (first, address) = relay(&[]);
    let [second, third] = [(); 2].map(|()| Daemon::start(&["--peer", &address]));
    let sites = [first, second, third].map(Site::new);
    for site in &sites {
        fs::create_dir(site.path("")).unwrap();
        site.push();
    }
    let (mut rng, mut wanted) = (fastrand::Rng::with_seed(seed), BTreeSet::new());
    for step in 0..STEPS {
        let (site, path) = (&sites[rng.usize(..3)], PATHS[rng.usize(..PATHS.len())]);
        match rng.u8(..10) {
            action @ 0..5 => {
                clear(site, path).iter().for_each(|text| _ = wanted.remove(text));
                if action > 0 {
                    site.write(path, step.to_string());
                    wanted.insert(step.to_string());
                }
            }
            5..8 => drop(site.push()),
            8 => drop(site.ok("folder pull box dir")),
            _ => drop(site.ok("folder pull box dir --delete")),
        }
    }

    let round = || {
        let before = root(&sites[0]);
        for site in &sites {
            site.push();
            sites.iter().for_each(|other| settle(site, other));
            site.ok("folder pull box dir --delete");
        }
        root(&sites[0]) == before
    };
    assert!((0..6).any(|_| round()), "seed {seed} never settles");
    let files = |site: &Site| site.tree().into_iter().filter(|it| !it.0.ends_with('/')).collect();
    let [first, second, third]: [Tree; 3] = sites.each_ref().map(files);
    assert_eq!((&first, &first), (&second, &third), "seed {seed}");
    first.values().for_each(|text| _ = wanted.remove(text));
    assert_eq!(wanted, BTreeSet::new(), "seed {seed} lost these");
}

#[test]
fn the_folders_end_equal_with_every_text_that_nobody_chose_to_remove() {
    play(1);
}

#[test]
#[ignore = "takes minutes"]
fn so_they_do_with_other_seeds() {
    (2..10).for_each(play);
}
