//! Virtual hosts and the cables between them.

use std::process::Command;

use namecast_tests::Process;

/// A network namespace, which lasts as long as the idle process that holds it.
pub(crate) struct Host {
    holder: Process,
}

/// How a NAT picks the outer port of a flow. Both kinds let in only what answers a flow.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Nat {
    /// Port-restricted: one inner port has one outer port, wherever it sends.
    Cone,
    /// A new random port for each destination.
    Symmetric,
}

impl Host {
    /// A switch with nothing plugged in. Every other host descends from it.
    pub(crate) fn switch() -> Self {
        let switch = Self::hold(Command::new("unshare").args(["--map-root-user", "--net"]));
        switch.sh("ip link add hub type bridge mcast_snooping 0; ip link set hub up");
        switch
    }

    /// A new host at `address`/24, plugged into this switch.
    pub(crate) fn plug(&self, address: &str) -> Self {
        let (host, port) = self.cable(address);
        self.sh(&format!("ip link set {port} master hub"));
        host
    }

    /// A new host behind this one, which becomes its NAT. The NAT picks a random port for each
    /// mapping, lets nothing in unasked, and drops IP fragments from a link of `mtu` bytes.
    pub(crate) fn hide(&self, mtu: usize) -> Self {
        let (host, port) = self.cable("10.0.0.2");
        self.sh(&format!(
            "ip address add 10.0.0.1/24 dev {port}
            ip link set {port} mtu {mtu}
            echo 1 >/proc/sys/net/ipv4/ip_forward
            nft add table ip box
            nft add chain ip box out '{{ type nat hook postrouting priority 100; }}'
            nft add rule ip box out oifname eth0 masquerade random
            nft add chain ip box in '{{ type filter hook prerouting priority -450; }}'
            nft add rule ip box in ip frag-off '&' 0x3fff != 0 drop"
        ));
        host.sh("ip route add default via 10.0.0.1");
        host
    }

    /// Makes this host a home router: a switch for 10.0.0.0/24, a NAT for IPv4, and a firewall that
    /// drops every unsolicited packet from outside.
    pub(crate) fn route(&self, nat: Nat) {
        let ports = match nat {
            Nat::Cone => "",
            Nat::Symmetric => "fully-random",
        };
        self.sh(&format!(
            "ip link add hub type bridge; ip address add 10.0.0.1/24 dev hub; ip link set hub up
            echo 1 >/proc/sys/net/ipv4/ip_forward
            echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
            nft -f - <<END
table inet box {{
    chain out {{
        type nat hook postrouting priority 100
        meta nfproto ipv4 oifname eth0 masquerade {ports}
    }}
    chain own {{
        type filter hook input priority 0
        iifname eth0 meta l4proto udp ct state != established drop
    }}
    chain through {{
        type filter hook forward priority 0
        iifname eth0 ct status dnat accept
        iifname eth0 ct state != established drop
    }}
}}
END"
        ));
    }

    /// A new host at 10.0.0.`number`, behind this home router.
    pub(crate) fn house(&self, number: u8) -> Self {
        let host = self.plug(&format!("10.0.0.{number}"));
        host.sh("ip route add default via 10.0.0.1");
        host
    }

    /// Gives this host another address. A NAT forgets all its mappings with the old one.
    pub(crate) fn renumber(&self, address: &str) {
        self.sh(&format!("ip address flush dev eth0; ip address add {address}/24 dev eth0"));
    }

    /// Runs `program`, with its arguments and environment, on this host.
    pub(crate) fn run(&self, program: &Command) -> Process {
        Process::spawn(self.command(program))
    }

    /// `program`, made to run on this host.
    pub(crate) fn command(&self, program: &Command) -> Command {
        let mut command = self.enter();
        command.arg(program.get_program()).args(program.get_args());
        command.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command
    }

    /// A new host at `address`, and the name of this end of its cable.
    fn cable(&self, address: &str) -> (Self, String) {
        let host = Self::hold(self.enter().args(["unshare", "--net"]));
        let (id, port) = (host.holder.id(), format!("to{}", host.holder.id()));
        self.sh(&format!("ip link add {port} up type veth peer name eth0 netns {id}"));
        host.sh(&format!("ip address add {address}/24 dev eth0; ip link set eth0 up"));
        (host, port)
    }

    fn hold(unshare: &mut Command) -> Self {
        let idle = "ip link set lo up && echo ready && exec cat";
        let mut holder = Process::spawn(unshare.args(["sh", "-c", idle]));
        holder.wait_for_line("ready");
        Self { holder }
    }

    /// Runs a shell script on this host, and returns what it prints.
    pub(crate) fn sh(&self, script: &str) -> String {
        let done = self.run(Command::new("sh").args(["-ec", script])).wait();
        assert!(done.status.success(), "{script}\n{}", done.stderr);
        done.stdout
    }

    fn enter(&self) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--user", "--net", "--preserve-credentials", "--target"]);
        command.arg(self.holder.id().to_string());
        command
    }
}
