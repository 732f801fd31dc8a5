//! A sign of life on a terminal, once a run has said nothing for a second.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Shown until it is dropped.
pub struct Progress {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Progress {
    pub fn start() -> Option<Progress> {
        if !std::io::stderr().is_terminal() {
            return None;
        }
        let (stop, stopped) = channel();
        let show = move || {
            let (start, mut wait, mut width) = (Instant::now(), Duration::from_secs(1), 0);
            while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let line = format!("crdforge: working, {:.1} s", start.elapsed().as_secs_f32());
                let _ = write!(std::io::stderr(), "\r{line}");
                (wait, width) = (Duration::from_millis(100), line.len());
            }
            if width > 0 {
                let _ = write!(std::io::stderr(), "\r{:width$}\r", "");
            }
        };
        Some(Progress { stop, thread: Some(std::thread::Builder::new().spawn(show).ok()?) })
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
