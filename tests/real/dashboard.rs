//! The dashboard with a real sshd, real sound servers and a stand-in for NVIDIA's library.
//! `.ci/dashboard` installs what they need and runs them.

mod gpu;
mod mic;
mod ssh;

use std::process::{Child, Command};

use crate::support::User;

fn watch(user: &User) -> Command {
    user.reins(&["usage", "--watch", "--offline"])
}

/// A server that ends with the test.
struct Server(Child);

impl Server {
    fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
