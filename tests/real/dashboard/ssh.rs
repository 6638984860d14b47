//! A node behind a real sshd on loopback.

use std::net::TcpStream;
use std::process::Command;

use serde_json::json;

use super::{Server, watch};
use crate::claude_rig::rig;
use crate::support::terminal::Terminal;
use crate::support::{REINS, User, eventually, feed, stdout_of};

const INSIDE: &str = "IN_PRIVATE_NETWORK";
const ADDRESS: &str = "127.0.0.1:2222";

/// Runs `test` in a copy of this process whose network has loopback only.
fn in_private_network(test: fn()) {
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let mut command = Command::new(rig("loopback-only"));
    command
        .arg(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact"]);
    let report = stdout_of(
        command
            .arg(std::thread::current().name().unwrap())
            .env(INSIDE, "1"),
    );
    assert!(report.contains("1 passed"), "{report}");
}

/// A machine with an account and an AMD card of its own, which `client` can reach as `node`.
fn node_for(client: &User) -> User {
    let node = User::new();
    for tool in ["ssh-keygen", "unshare", "mount"] {
        node.install(tool);
    }
    let home = node.home.display();
    stdout_of(
        node.command("ssh-keygen")
            .args(["-q", "-t", "ed25519", "-N", "", "-f"])
            .arg(node.home.join("key")),
    );
    node.write("passwd", format!("tester:x:1000:1000::{home}:/bin/sh\n"));
    for (file, text) in [
        ("vendor", "0x1002\n"),
        ("device", "0x1638\n"),
        ("gpu_busy_percent", "37\n"),
        ("hwmon/hwmon1/temp1_input", "48000\n"),
    ] {
        node.write(&format!("class/drm/card0/device/{file}"), text);
    }
    node.write(
        "sshd_config",
        format!(
            "ListenAddress {ADDRESS}\nHostKey {home}/key\nAuthorizedKeysFile {home}/key.pub\nUsePAM no\n\
             StrictModes no\nPidFile none\nLogLevel ERROR\nSetEnv PATH={}\n",
            node.bin.display()
        ),
    );
    let config = client.write(
        "ssh_config",
        format!(
            "Host node\nHostName 127.0.0.1\nPort 2222\nUser tester\nIdentityFile {home}/key\nIdentitiesOnly yes\n\
             IdentityAgent none\nUserKnownHostsFile {home}/known_hosts\nStrictHostKeyChecking accept-new\n"
        ),
    );
    // ssh finds its configuration through the password file, not through HOME.
    client.install_script("ssh", &format!("exec /usr/bin/ssh -F {config:?} \"$@\""));
    node
}

/// It has a process namespace, so that dropping it ends its sessions too.
fn start_sshd(node: &User) -> Server {
    let script = r#"mount --bind "$HOME/passwd" /etc/passwd && mount --bind "$HOME/class" /sys/class &&
        exec unshare --map-user=1000 --map-group=1000 /usr/sbin/sshd -D -e -f "$HOME/sshd_config""#;
    let server = Server::start(node.command("unshare").args([
        "--mount",
        "--pid",
        "--kill-child",
        "sh",
        "-c",
        script,
    ]));
    eventually("sshd listens", || TcpStream::connect(ADDRESS).is_ok());
    server
}

#[test]
#[ignore = "needs sshd"]
fn a_node_without_reins_shows_its_load_and_cards() {
    in_private_network(|| {
        let user = User::new();
        let node = node_for(&user);
        node.install_script("nvidia-smi", "echo '93, 1024, 2048, 71, [N/A], Big Card'");
        let _sshd = start_sshd(&node);
        let report = user.json(&["usage", "--offline", "--host", "@node"]);
        let (here, there) = (&report["host"], &report["nodes"][0]);
        assert_eq!(
            (&there["error"], &there["usage"]),
            (&json!(null), &json!(null))
        );
        let there = &there["host"];
        assert_eq!(
            there["memory"]["total_bytes"],
            here["memory"]["total_bytes"]
        );
        let cores =
            |host: &serde_json::Value| host["cpu"]["cores_percent"].as_array().unwrap().len();
        assert_eq!(cores(there), cores(here));
        assert_eq!(
            [&there["gpus"][0]["name"], &there["gpus"][1]["name"]],
            ["Big Card", "AMD Cezanne"]
        );
        assert_eq!(there["gpus"][1]["temperature_c"], 48.0);

        // One that does not know the stream is as good as none.
        node.install_script("reins", "echo 'unknown flag' >&2; exit 2");
        let mut terminal = Terminal::start(watch(&user).args(["--host", "tester@node"]));
        terminal.wait_for("without reins");
        assert!(terminal.wait_for("AMD Cezanne").contains("37%"));
    });
}

#[test]
#[ignore = "needs sshd"]
fn a_node_with_reins_streams_its_quotas_and_outlives_a_restart() {
    in_private_network(|| {
        let user = User::new();
        let node = node_for(&user);
        std::os::unix::fs::symlink(REINS, node.bin.join("reins")).unwrap();
        let resets_at = jiff::Timestamp::now().as_second() + 7200;
        let input =
            json!({"rate_limits": {"five_hour": {"used_percentage": 41, "resets_at": resets_at}}});
        feed(
            &mut node.reins(&["statusline"]),
            input.to_string().as_bytes(),
        );
        user.configure("dashboard: {hosts: [node]}");

        let sshd = start_sshd(&node);
        let mut terminal = Terminal::start(&mut watch(&user));
        terminal.wait_for("✱ 5h 41%");
        assert!(terminal.wait_for("AMD Cezanne").contains("37%"));
        let usage = &user.json(&["usage", "--offline", "--host", "node"])["nodes"][0]["usage"];
        assert_eq!(
            (&usage["quotas"][0]["window"], &usage["tokens"]["today"]),
            (&json!("5h"), &json!(0))
        );

        drop(sshd);
        terminal.wait_for("✗ node  down · seen ");
        terminal.wait_for("Connection refused");
        let _sshd = start_sshd(&node);
        terminal.wait_for("✱ 5h 41%");
    });
}
