//! Owners, grants and invites.

use namecast::collection::{CollectionError, Definition, Invite, InviteError, Pass, Write};
use namecast_names::Verifier;

use crate::collections::swarm::{Swarm, key};

fn owned(members: usize) -> Swarm {
    Swarm::new(1, Definition::new("club").with_owner(key(0).public()), members)
}

fn invite(swarm: &mut Swarm) -> Invite {
    let addresses = vec!["relay.example:6367".to_owned()];
    swarm.call(0, |replica, now, key| replica.invite(now, key, addresses)).unwrap().0
}

#[test]
fn an_entry_is_in_the_set_only_while_its_grant_is_current() {
    let (mut swarm, writer) = (owned(3), key(1).public());
    assert_eq!(swarm.write(1, [Write::put("a", "1")]), Err(CollectionError::NotAWriter(writer)));
    assert_eq!(swarm.write(1, [Write::Grant(writer)]), Err(CollectionError::NotTheOwner(writer)));
    swarm.write(0, [Write::Grant(writer)]).unwrap();
    swarm.settle();
    swarm.write(1, (0..500).map(|n| Write::put(n.to_string(), "1"))).unwrap();
    // A newcomer meets most of the entries before the grant that lets them in.
    let newcomer = swarm.join();
    swarm.settle();
    assert_eq!(swarm.members[newcomer].replica.len(), 500);
    assert_eq!(swarm.members[newcomer].replica.writers(), [writer]);

    swarm.members[1].side = 1;
    swarm.write(0, [Write::Revoke(writer)]).unwrap();
    swarm.write(1, [Write::put("unaware", "1")]).unwrap();
    swarm.settle();
    assert!(swarm.members.iter().all(|member| member.replica.is_empty() && member.disk.len() == 1));
}

#[test]
fn an_invite_lets_its_bearers_write_with_the_owner_away() {
    let mut swarm = owned(4);
    swarm.members[0].side = 1;
    let invite: Invite = invite(&mut swarm).to_string().parse().unwrap();
    let accept = |swarm: &mut Swarm, number| {
        swarm.call(number, |replica, now, key| replica.accept(now, key, &invite))
    };
    for bearer in [1, 2] {
        accept(&mut swarm, bearer).unwrap();
        swarm.write(bearer, [Write::put("hello", "1")]).unwrap();
    }
    swarm.settle();
    swarm.restart(3);
    assert_eq!(swarm.members[3].replica.len(), 2);

    swarm.write(0, [Write::Revoke(key(1).public())]).unwrap();
    swarm.settle();
    assert_eq!(swarm.members[3].replica.writers(), [key(2).public()]);
    assert_eq!(accept(&mut swarm, 1), Err(CollectionError::NotAWriter(key(1).public())));

    swarm.write(0, [Write::Revoke(invite.ticket().unwrap())]).unwrap();
    swarm.settle();
    assert!(swarm.members[3].replica.is_empty());
    assert_eq!(accept(&mut swarm, 3), Err(CollectionError::NoGrant));
}

#[test]
fn an_invite_survives_line_breaks_and_notices_a_bad_paste() {
    let invite = invite(&mut owned(1));
    let text = invite.to_string();
    assert_eq!(format!(" {}\r\n{}\n", &text[..70], &text[70..]).parse(), Ok(invite));
    assert_eq!(text[..text.len() - 8].parse::<Invite>(), Err(InviteError::Damaged));
    let other = if &text[200..201] == "0" { "1" } else { "0" };
    let mistyped = [&text[..200], other, &text[201..]].concat();
    assert_eq!(mistyped.parse::<Invite>(), Err(InviteError::Damaged));
    assert_eq!("club".parse::<Invite>(), Err(InviteError::NotAnInvite));
}

#[test]
fn a_pass_is_good_only_for_its_node_and_its_collection() {
    let (invite, node, verifier) = (invite(&mut owned(1)), key(5).public(), Verifier::default());
    let mut bytes = invite.pass(node).unwrap().to_bytes().to_vec();
    let pass = Pass::from_bytes(&bytes).unwrap();
    assert_eq!(pass.check(&verifier, node), Some(invite.definition()));
    assert_eq!(pass.check(&verifier, key(6).public()), None);
    // The pass starts with the collection's name.
    bytes[1] = b'g';
    assert_eq!(Pass::from_bytes(&bytes).unwrap().check(&verifier, node), None);
    assert_eq!(Invite::new("open".into(), Vec::new()).pass(node), None);
}
